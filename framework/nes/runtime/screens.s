; SPDX-License-Identifier: MIT-0
; Loads a screen while the program runs. A level's status bar is a screen too, with fewer rows.
;
; A screen's data is its 16 colours, or one $FF to keep those that there are; its PACKED_TILES and
; PACKED_BIAS; and its tiles and then its attributes, each packed as nametable.s describes. The ring
; of writes is empty while the screen is off, so it holds the last 256 bytes, which repeats are
; copied from.

.import SCREEN_COLORS           ; some have colours

.segment "ZEROPAGE"
screen_source:  .res 2

.segment "BSS"
screen_tokens:  .res 1
screen_bias:    .res 1
screen_repeats: .res 1
screen_offset:  .res 1

.segment "CODE"
; nes.load_screen and nes.clear_screen.
; In: A and Y = the data's address, low and high.  Changes: A, X, Y.
.proc screen_show
        jsr screen_load
        jmp display_loaded
.endproc

; The same, but the screen stays off.
.proc screen_load
        sta screen_source
        sty screen_source+1
        jsr display_off
  .if LEVELS
        jsr level_leave
  .endif
        ldy #0
        jsr screen_next_byte
  .if SCREEN_COLORS
        cmp #$FF
        beq @unpack
        sta palette_backdrop
        ldx #15
@color: jsr screen_next_byte
        sta palette_colors + COLORS_SIZE - 16,x
        dex
        bne @color
        inx
        stx palette_colors_changed
@unpack:
  .endif
        jsr screen_next_byte
        sta screen_tokens
        jsr screen_next_byte
        sta screen_bias
        lda #>$2000
        ldx #<$2000
        jsr screen_unpack
        lda #>$23C0
        ldx #<$23C0
        jsr screen_unpack
  .if TILE_SHADOW
        jmp tile_shadow_load
  .else
        rts
  .endif
.endproc

; In: A and X = the address, high and low; Y = the offset in the data.  Out: Y.  Changes: A, X.
.proc screen_unpack
        sta PPUADDR
        stx PPUADDR
        jmp @token
@escape:
        jsr screen_next_byte
@tile:  clc
        adc screen_bias
        sta PPUDATA
        sta writes_ring,x
        inx
@token: jsr screen_next_byte
        cmp screen_tokens
        bcs @tile
        cmp #1
        bcc @done
        beq @escape
        sta screen_repeats
        jsr screen_next_byte
        stx screen_offset
        clc
        adc screen_offset
        sty screen_offset
        tay
@copy:  lda writes_ring,y
        sta PPUDATA
        sta writes_ring,x
        inx
        iny
        dec screen_repeats
        bne @copy
        ldy screen_offset
        jmp @token
@done:  rts
.endproc

; In: Y = the offset in the data.  Out: A, Y.
.proc screen_next_byte
        lda (screen_source),y
        iny
        bne @done
        inc screen_source+1
@done:  rts
.endproc
