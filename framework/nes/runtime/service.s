; SPDX-License-Identifier: MIT-0
; The service that runs at each VBlank, and the lock that keeps it from seeing half a change.

.import SCROLL_X, SCROLL_Y      ; the program scrolls along these axes

.segment "SHARED"
scroll_x:       .res 1
scroll_y:       .res 1
frame_count:    .res 2          ; for Randomize

.segment "CODE"
.proc nmi
  .if LOCKS
        lsr service_lock
        bcs @put_off            ; service_unlock finds the lock gone, and calls us back
  .endif
  .if !NEVER_LATE
        save_registers
  .endif
  .if WRITES
        jsr display_serve
  .else
    .if HAS_OAM
        jsr sprites_upload
    .endif
    .if PALETTE_CHANGES
        jsr palette_upload_changes
    .endif
    .if QUEUE
        jsr queue_upload
    .endif
  .endif
  .if VBLANK_CALLBACK
        jsr vblank
  .endif
  .if SCROLL && !WRITES
    .if QUEUE
        lda #PPU_CONTROL
        sta PPUCTRL
    .endif
        jsr scroll_upload
  .endif
  .if WAITS
        lsr service_awaited
  .endif
  .if AFTER_VBLANK
        jsr after_vblank
  .endif
  .if FRAME_COUNT
        inc frame_count
        bne @counted
        inc frame_count+1
@counted:
  .endif
  .if SOUND
        jsr sound_frame         ; needs no VBlank, and may take a few thousand cycles
  .endif
  .if SERVICE_DRAWS
        lda metasprites_in_hand
        bne @drawn
        jsr metasprites_draw
@drawn:
  .endif
  .if !NEVER_LATE
        restore_registers
  .elseif FRAME_LOOP
        ; Only the idle loop is ever interrupted, so the frame loop can be here.
    .if POLLS
        ldx #1
        jsr pads_poll
    .endif
        jsr frame_work
  .endif
@put_off:
        rti
.endproc

; End a change that began with `inc service_lock`. If a service was put off meanwhile, VBlank is
; only a few dozen cycles old, and the PPU raises the NMI again when it is switched off and on.
; Changes: A.
.proc service_unlock
        lsr service_lock
        bcc @missed
        rts
@missed:
        lda #0
        sta PPUCTRL
        lda #PPU_CONTROL
        sta PPUCTRL
        rts
.endproc

; Changes: A.
.proc scroll_upload
  .if SCROLL_X
        lda scroll_x
  .else
        lda #0
  .endif
        sta PPUSCROLL
  .if SCROLL_Y
        lda scroll_y
  .else
        lda #0
  .endif
        sta PPUSCROLL
        rts
.endproc

; Writing PPUADDR moves the picture. Put it back at the top left of nametable $2000.
; Changes: A.
.proc scroll_to_origin
        lda #PPU_CONTROL
        sta PPUCTRL
  .if SPRITE_TILES
        lda #0
  .else
        asl a
  .endif
        sta PPUSCROLL
        sta PPUSCROLL
        rts
.endproc
