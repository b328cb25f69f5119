; SPDX-License-Identifier: MIT-0
; Start-up, and the frame loop that takes over when the main block ends.

.import VERTICAL_MIRRORING
.import METASPRITES_CHANGE_AFTER_RUN    ; in the rest of the main block
.import SERVICE_DRAWS                   ; and it may never wait, so each service draws them

FRAME_LOOP = UPDATE_CALLBACK || ANIMATIONS
WAITS      = FRAME_LOOP && !NEVER_LATE || WAIT_FRAME || WRITES
HAS_OAM    = SPRITES || METASPRITES
SERVICES   = FRAME_LOOP || WAITS || HAS_OAM || VBLANK_CALLBACK || SCROLL || QUEUE || PALETTE_CHANGES || SOUND || FRAME_COUNT || AFTER_VBLANK

.segment "SHARED"
service_awaited: .res 1         ; 1 until the next service makes it 0

.segment "CODE"
; The stack has its page to itself, so any stack pointer will do. The compiler sets it only for
; a program that needs the whole page.
;
; The Reset button of a Famicom or a top-loading NES leaves the PPU running. One last NMI can then
; come before the first store here, and spoil A or turn NMI on again, so wait_for_ppu repeats it.
.proc reset
        sei
  .if SERVICES
        lda #0
        sta PPUCTRL
  .endif
        jsr wait_for_ppu
        stx PPUMASK
        ; One loop clears RAM, the blank nametables and the palette, which follows their mirrors.
        ; Its first pass is short, so that it ends at PALETTE_FIRST_ADDRESS.
  .if !NAMETABLE
        ldy #<-13               ; also $33 to the PPU, which ignores the top two bits
        sty PPUADDR
        stx PPUADDR
        ldx #256 - PALETTE_FIRST_ADDRESS
  .elseif !VERTICAL_MIRRORING
        lda #$34
        sta PPUADDR
        stx PPUADDR
        jsr nametable_unpack
        lda #0
        ldx #256 - PALETTE_FIRST_ADDRESS
        ldy #<-8
  .else
        ; The palette hides the end of the blank nametable's last mirror, so it is cleared apart.
        lda #$20
        sta PPUADDR
        stx PPUADDR
        jsr nametable_unpack
        lda #0
        tax
        ldy #<-4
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
  .if NAMETABLE && VERTICAL_MIRRORING
        ldy #$3F
        sty PPUADDR
        stx PPUADDR
        ldx #PALETTE_FIRST_ADDRESS
@color: sta PPUDATA
        dex
        bne @color
  .endif
  .if HAS_OAM
@hide:  dec oam+SPRITE_Y,x
        inx
        inx
        inx
        inx
        bne @hide
  .endif
  .if SOUND
        jsr sound_power_on
  .endif

        jsr main

  .if SERVICE_DRAWS
        inc metasprites_in_hand ; for good: from here on, drawing follows each update
  .endif
  .if METASPRITES_CHANGE_AFTER_RUN
        jsr metasprites_draw
  .endif
  .if WRITES
        jsr display_on
  .endif
  .if FRAME_LOOP && !NEVER_LATE
    .if WAIT_FRAME || WRITES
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

; Turn NMI off, and wait for the start of a VBlank. The first flag may be stale, and the PPU
; ignores writes until the second real one after power-on, hence three.
; Out: A = X = 0.
.proc wait_for_ppu
        lda #0
        sta PPUCTRL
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
  .if NAMETABLE && TILE_SHADOW || WRITES
        lda #$3F                ; the main block has moved the address
        sta PPUADDR
        lda #PALETTE_FIRST_ADDRESS
        sta PPUADDR
  .endif
        jsr palette_upload_first
  .if HAS_OAM
        stx OAMADDR             ; once: rendering leaves it at 0
  .endif
  .if WRITES
        jmp display_start
  .else
    .if HAS_OAM
        lda #>oam
        sta OAMDMA
    .endif
        lda #PPU_MASK
        sta PPUMASK
    .if QUEUE && !SCROLL
        jmp scroll_to_origin
    .else
        stx PPUSCROLL
        stx PPUSCROLL
      .if SERVICES
        lda #PPU_CONTROL
        sta PPUCTRL
      .else
        stx PPUCTRL
      .endif
        rts
    .endif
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
  .if WRITES
        jsr display_on
  .endif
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
