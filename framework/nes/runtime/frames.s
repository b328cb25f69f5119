; SPDX-License-Identifier: MIT-0
; Start-up, and the frame loop that takes over when the main block ends.

.import VERTICAL_MIRRORING
.import METASPRITES_CHANGE_AFTER_RUN    ; in the rest of the main block
.import SERVICE_DRAWS                   ; and it may never wait, so each service draws them

FRAME_LOOP = UPDATE_CALLBACK || ANIMATIONS
WAITS      = FRAME_LOOP && !NEVER_LATE || WAIT_FRAME
HAS_OAM    = SPRITES || METASPRITES
MOVES_PPU_ADDRESS = QUEUE || BACKDROP_CHANGES || COLORS_CHANGE
SERVICES   = FRAME_LOOP || WAIT_FRAME || HAS_OAM || VBLANK_CALLBACK || SCROLL || MOVES_PPU_ADDRESS

.segment "SHARED"
service_awaited: .res 1         ; 1 until the next service makes it 0

.segment "CODE"
; The stack has its page to itself, so any stack pointer will do. The compiler sets it only for
; a program that needs the whole page.
.proc reset
        sei
        jsr wait_for_ppu
        stx PPUCTRL             ; a top-loading console does not reset its PPU
        stx PPUMASK
  .if NAMETABLE
        ; Unpack to whichever mirror of $2000 the other nametable follows, then clear that one.
    .if VERTICAL_MIRRORING
        lda #$20
    .else
        lda #$24
    .endif
        sta PPUADDR
        stx PPUADDR
        jsr nametable_unpack
        lda #0
        tax
        ldy #<-4
  .else
        ; Clear twelve pages from $3300. They mirror both nametables, and end where the palette
        ; starts. The PPU ignores the top two bits of Y.
        txa
        ldy #$F3
        sty PPUADDR
    .if PALETTE_START
        ldy #PALETTE_START
        sty PPUADDR
        ldy #<-12
    .else
        sta PPUADDR
        iny
    .endif
  .endif
@clear: sta PPUDATA
        clear_pages
  .if HAS_OAM
        sta oam,x
  .endif
        inx
        bne @clear
        iny
        bne @clear
  .if HAS_OAM
@hide:  dec oam+SPRITE_Y,x
        inx
        inx
        inx
        inx
        bne @hide
  .endif

        jsr main

  .if SERVICE_DRAWS
        inc metasprites_in_hand ; for good: from here on, drawing follows each update
  .endif
  .if METASPRITES_CHANGE_AFTER_RUN
        jsr metasprites_draw
  .endif
  .if FRAME_LOOP && !NEVER_LATE
    .if WAIT_FRAME
        lda #1
        sta service_awaited
    .else
        inc service_awaited
    .endif
@frame: jsr next_frame
        jsr frame_work
        jmp @frame
  .else
@idle:  jmp @idle               ; the NMI does whatever is left to do
  .endif
.endproc

; The frame loop's work, after the poll.
.proc frame_work
  .if ANIMATIONS
        jsr animations_step
  .endif
  .if UPDATE_CALLBACK
        jsr update
  .endif
  .if METASPRITES
        jsr metasprites_draw
  .endif
        rts
.endproc

; Wait for the start of a VBlank. The first flag may be stale, and the PPU ignores writes until
; the second real one after power-on, hence three.
; Out: X = 0.
.proc wait_for_ppu
        ldx #3
@wait:  bit PPUSTATUS
        bpl @wait
        dex
        bne @wait
        rts
.endproc

; nes.run. Seeing the VBlank flag clears it, so the first NMI comes a frame later.
.proc run
  .if METASPRITES
        jsr metasprites_draw
  .endif
        jsr wait_for_ppu
  .if NAMETABLE
        lda #$3F
        sta PPUADDR
    .if PALETTE_START
        lda #PALETTE_START
        sta PPUADDR
    .else
        stx PPUADDR
    .endif
  .endif
        jsr palette_upload_first
  .if HAS_OAM
        stx OAMADDR             ; once: rendering leaves it at 0
        lda #>oam
        sta OAMDMA
        lda #%00011110
  .else
        lda #%00001010          ; with sprites off, it does not matter what OAM holds
  .endif
        sta PPUMASK
  .if MOVES_PPU_ADDRESS && !SCROLL
        jmp scroll_to_origin
  .else
        stx PPUSCROLL
        stx PPUSCROLL
    .if SERVICES
        lda #$80                ; NMI on
        sta PPUCTRL
    .else
        stx PPUCTRL
    .endif
        rts
  .endif
.endproc

; nes.wait_frame.
.proc wait_frame
  .if SERVICE_DRAWS
        inc metasprites_in_hand
        jsr metasprites_draw
        dec metasprites_in_hand
  .elseif METASPRITES_CHANGE_AFTER_RUN
        jsr metasprites_draw
  .endif
        lda #1
        sta service_awaited
        jmp next_frame
.endproc

; Wait, unless a service has happened since service_awaited was set. Then set it, and poll.
.proc next_frame
@wait:  ldx service_awaited
        bne @wait
        inx
        stx service_awaited
  .if POLLS
        jmp pads_poll
  .else
        rts
  .endif
.endproc
