; SPDX-License-Identifier: MIT-0
; The service of a program that has the ring of writes, and turning its screen off and on.
;
; The screen only ever goes off or on in a VBlank, so no picture is cut short. While it is off, the
; PPU belongs to the main program, and the NMI leaves it alone.

.import MAY_NEVER_WAIT          ; the main block may loop without waiting for a frame

; The cycles of a VBlank that are not for the ring, step by step. The scroll comes after it, and is
; in time until late in the next line.
DISPLAY_CYCLES = 110 + 160 * LOCKS + 565 * HAS_OAM + 65 * SPLITS + 40 * LEVELS + 25 * COLORS_CHANGE + 90 * BACKDROP_CHANGES + 30 * QUEUE
WRITES_BUDGET  = (2273 - DISPLAY_CYCLES) * 2 / 25
; What the ring gives up in a VBlank that has colours to send, or writes from the queue of four. It
; is always left enough for its longest record.
COLORS_UNITS   = (60 + (17 - 9 * COLORS_UNROLLED) * COLORS_SIZE) * 2 / 25
QUEUE_UNITS    = (180 + 120 * TILE_SHADOW) * 2 / 25

.segment "SHARED"
display_shown:          .res 1  ; 1 or 0
display_held_off:       .res 1  ; by nes.screen_off

.segment "CODE"
; Changes: A, X, Y.
.proc display_serve
        lda display_wanted
        bne @on
        lsr display_shown
        bcc @done
        sta PPUMASK
@done:  rts
@on:
  .if SPLITS
        jsr split_place_sprite
  .endif
  .if HAS_OAM
        jsr sprites_upload
  .endif
        lda #WRITES_BUDGET
  .if COLORS_CHANGE
        ldx palette_colors_changed
        beq @no_colors
        lda #WRITES_BUDGET - COLORS_UNITS
@no_colors:
  .endif
  .if QUEUE
        ldx queue_length
        beq @no_queue
        sec
        sbc #QUEUE_UNITS
@no_queue:
  .endif
        sta writes_budget
  .if PALETTE_CHANGES
        jsr palette_upload_changes
  .endif
  .if QUEUE
        jsr queue_upload
  .endif
        jsr writes_upload
  .if SPLITS
        jsr split_place_tile
  .endif
        lda display_shown
        bne @shown
        inc display_shown
        lda #PPU_MASK
        sta PPUMASK
@shown:
  .if LEVELS
        lda level_width+1
        beq @screen
        jmp camera_serve
@screen:
  .endif
        lda #PPU_CONTROL
        sta PPUCTRL
        jmp scroll_upload
.endproc

; Turn the screen off until the frame's work ends, and finish the writes that were waiting.
; Changes: A, X, Y.
.proc display_off
        lda #0
        sta display_wanted
@wait:  lda display_shown
        bne @wait
  .if QUEUE
        jsr queue_upload
  .endif
        jmp writes_flush
.endproc

; nes.screen_off.  Changes: A, X, Y.
.proc display_hold_off
        lda #1
        sta display_held_off
        jmp display_off
.endproc

; nes.screen_on.  Changes: A.
.proc display_release
        lda #0
        sta display_held_off
        jmp display_loaded
.endproc

; The frame's sprites have yet to be drawn, so the screen stays off until its end, if it has one.
; Changes: A.
.proc display_loaded
  .if MAY_NEVER_WAIT
        jmp display_on
  .else
        rts
  .endif
.endproc

; If the screen is off and is not held so, have the next service turn it on, and be awaited.
; Changes: A.
.proc display_on
        lda display_wanted
        ora display_held_off
        bne @done
        lda #1
        sta service_awaited
        lda writes_control      ; before nes.run there are no services, and this is 0
        sta display_wanted
@done:  rts
.endproc

; The end of nes.run: the first service turns the screen on.
; Changes: A.
.proc display_start
        lda #PPU_CONTROL
        sta writes_control
        jsr display_on
        lda #1
        sta service_awaited
        lda #PPU_CONTROL
        sta PPUCTRL
@wait:  lda service_awaited
        bne @wait
        rts
.endproc
