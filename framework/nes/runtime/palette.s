; SPDX-License-Identifier: MIT-0
; The palette. Lists of colours are stored last entry first, so that one register counts them.
;
; Some consoles corrupt a colour when the PPU address leaves the palette from anywhere but $3F00,
; $3F10 or a mirror of them. So every upload ends by going to one of those, and then out.

.import PALETTE_START, PALETTE_SIZE     ; the entries that are set before the screen turns on
.import PALETTE_IN_RAM                  ; they are not all constants
.import BACKDROP_CHANGES                ; afterwards
.import COLORS_START, COLORS_SIZE       ; the span of the other entries that change afterwards

COLORS_CHANGE   = COLORS_SIZE > 0
COLORS_UNROLLED = COLORS_SIZE <= 3 || WRITES && COLORS_SIZE > 16        ; the ring needs the time
PALETTE_CHANGES = BACKDROP_CHANGES || COLORS_CHANGE
ONLY_BACKDROP   = PALETTE_SIZE = 1 && !PALETTE_CHANGES

; The low byte of the address of entry PALETTE_START, in a mirror: reset clears all that is below.
.if ONLY_BACKDROP
PALETTE_FIRST_ADDRESS = $E0
.else
PALETTE_FIRST_ADDRESS = $20 + PALETTE_START
.endif

.if PALETTE_IN_RAM
  .segment "BSS"
palette_first:  .res PALETTE_SIZE
.else
  .import palette_first
.endif

.segment "SHARED"
palette_colors:         .res COLORS_SIZE
palette_colors_changed: .res 1          ; 1 or 0
palette_backdrop_shown: .res 1
.if COLORS_START < 16 && COLORS_START + COLORS_SIZE > 16
palette_backdrop = palette_colors + COLORS_START + COLORS_SIZE - 17     ; $3F10 mirrors $3F00
.else
palette_backdrop:       .res 1
.endif

.segment "CODE"
; In: the PPU address at PALETTE_FIRST_ADDRESS, X = 0.  Out: X = 0.  Changes: A, PPUCTRL.
.proc palette_upload_first
  .if ONLY_BACKDROP
        lda #%00000100          ; a step of 32 leads from the backdrop's last mirror straight out
        sta PPUCTRL
  .endif
  .if PALETTE_SIZE = 1
        lda palette_first
        sta PPUDATA
  .else
        ldx #PALETTE_SIZE
@entry: lda palette_first-1,x
        sta PPUDATA
        dex
        bne @entry
  .endif
  .if PALETTE_CHANGES
        jsr palette_leave
  .elseif !ONLY_BACKDROP
    .if PALETTE_SIZE & 15
        lda #$3F
        sta PPUADDR
        stx PPUADDR
    .endif
        stx PPUADDR
        stx PPUADDR
  .endif
        rts
.endproc

; Many programs set the backdrop every frame, so it is compared rather than flagged.
; Changes: A, X.
.proc palette_upload_changes
  .if COLORS_CHANGE
        lsr palette_colors_changed
        bcc @colors_done
        lda #$3F
        sta PPUADDR
        lda #COLORS_START
        sta PPUADDR
    .if COLORS_UNROLLED
      .repeat COLORS_SIZE, entry
        lda palette_colors + COLORS_SIZE - 1 - entry
        sta PPUDATA
      .endrepeat
    .else
        ldx #COLORS_SIZE
@entry: lda palette_colors-1,x
        sta PPUDATA
        dex
        bne @entry
    .endif
        jsr palette_leave
@colors_done:
  .endif
  .if BACKDROP_CHANGES
        lda palette_backdrop
        cmp palette_backdrop_shown
        beq @done
        sta palette_backdrop_shown
        lda #$3F
        sta PPUADDR
        lda #0
        sta PPUADDR
        lda palette_backdrop
        sta PPUDATA
        jsr palette_leave
  .endif
@done:  rts
.endproc

; Move the PPU address out of the palette. This is also the scroll of nametable $2000's top left.
; Changes: A.
.proc palette_leave
        lda #$3F
        sta PPUADDR
        lda #0
        sta PPUADDR
        sta PPUADDR
        sta PPUADDR
        rts
.endproc
