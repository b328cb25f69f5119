; SPDX-License-Identifier: MIT-0
; Text, numbers, rows and columns. Each is a run of tiles from a place on the screen, and is cut
; off at the screen's edge.

.import font_tiles, FIRST_CHARACTER, CHARACTERS ; the span of the characters that are printed
.import BLANK_TILE
.import NEGATIVE_NUMBERS        ; a number that is printed may be negative

COLUMNS = 32

.segment "ZEROPAGE"
text_source:    .res 2

.segment "BSS"
text_length:    .res 1
text_column:    .res 1
text_row:       .res 1
text_sign:      .res 1
text_line:      .res COLUMNS    ; characters, and then their tiles

.segment "CODE"
; nes.print.
; In: A and Y = the string's address, low and high; text_column, text_row.  Changes: A, X, Y.
.proc print_string
        sta text_source
        sty text_source+1
        ldy #0
        lda (text_source),y
        jsr text_set_length
        tay
        beq @done
@copy:  lda (text_source),y
        sta text_line-1,y
        dey
        bne @copy
        jmp print_line
@done:  rts
.endproc

; nes.print_char.
; In: A = the character, text_column, text_row.  Changes: A, X, Y.
.proc print_char
        sta text_line
        lda #1
        sta text_length
        jmp print_line
.endproc

; nes.print_number.
; In: A = the low byte, Y = the high byte, X = the sign in its top bit, text_column, text_row, and
; text_length = how many characters, or 0 for all that it needs.  Changes: A, X, Y.
.proc print_number
  .if NEGATIVE_NUMBERS
        stx text_sign
        cpx #$80
        bcc @positive
        eor #$FF
        adc #0                  ; the carry is set
        tax
        tya
        eor #$FF
        adc #0
        tay
        txa
@positive:
  .endif
        jsr decimal_from_word
        lda text_length
        bne @sized
        ldx #5
        ldy #0
@zero:  lda decimal_digits,y
        bne @found
        iny
        dex
        cpx #1
        bne @zero
@found: txa
  .if NEGATIVE_NUMBERS
        ldx text_sign
        cpx #$80
        adc #0
  .endif
@sized: jsr text_set_length
        tay
        ldx #4
@digit: txa
        bmi @padding
        lda decimal_digits,x
        dex
        ora #$30
        bne @put
@padding:
        lda #$30                ; the character 0
@put:   sta text_line-1,y
        dey
        bne @digit
  .if NEGATIVE_NUMBERS
        lda text_sign
        bpl @signed
        lda #$2D                ; the minus
        sta text_line
@signed:
  .endif
        jmp print_line
.endproc

; In: A = a length.  Out: A = text_length = as much of it as a row can hold.
.proc text_set_length
        cmp #COLUMNS
        bcc @short
        lda #COLUMNS
@short: sta text_length
        rts
.endproc

; In: text_line, text_length = 1 or more, text_column, text_row.  Changes: A, X, Y.
.proc print_line
        ldy text_length
@next:  lda text_line-1,y
        sec
        sbc #FIRST_CHARACTER
        tax
        lda #BLANK_TILE
        cpx #CHARACTERS
        bcs @put
        lda font_tiles,x
@put:   sta text_line-1,y
        dey
        bne @next
        lda #<text_line
        ldy #>text_line
        jmp write_row
.endproc

; nes.write_row and nes.write_column.
; In: A and Y = the tiles' address, low and high; text_length, text_column, text_row.
; Changes: A, X, Y.
.proc write_row
        ldx #WRITE_ACROSS
        jmp text_write
.endproc

.proc write_column
        ldx #WRITE_DOWN
        jmp text_write
.endproc

; A run goes in pieces, as it may cross into the other nametable or out of the status bar.
.proc text_write
        stx write_step
        sta text_source
        sty text_source+1
@piece: ldx text_row
        cpx #30
        bcs @done
        lda text_column
        cmp #COLUMNS
        bcs @done
  .if LEVELS
    .if SPLITS
        cpx #BAR_ROWS
        bcc @fixed
    .endif
        clc
        adc camera_tile
@fixed:
  .endif
        jsr write_locate
        jsr text_room
        cmp text_length
        bcc @begin
        lda text_length
        beq @done
@begin: jsr write_begin
        ldy #0
@tile:  lda (text_source),y
        sta writes_ring,x
        inx
        iny
        cpy write_count
        bne @tile
        jsr write_end
  .if TILE_SHADOW
        jsr text_to_shadow
  .endif
        jsr text_advance
        jmp @piece
@done:  rts
.endproc

; In: X = text_row, write_address.  Out: A = how long a piece may be from there.
.proc text_room
        lda write_step
        bne @down
  .if LEVELS
        lda write_address
        and #31
        cmp text_column
        bcs @to_edge
  .endif
        lda text_column
@to_edge:
        eor #$FF
        clc
        adc #33
        rts
@down:  lda #30
  .if SPLITS
        cpx #BAR_ROWS
        bcs @to_end
        lda #BAR_ROWS
@to_end:
  .endif
        sec
        sbc text_row
        rts
.endproc

; Step past the piece that was written.  Changes: A.
.proc text_advance
        lda text_length
        sec
        sbc write_count
        sta text_length
        lda text_source
        clc
        adc write_count
        sta text_source
        bcc @same_page
        inc text_source+1
@same_page:
        lda write_step
        cmp #WRITE_DOWN
        lda write_count
        bcs @down
        adc text_column
        sta text_column
        rts
@down:  clc
        adc text_row
        sta text_row
        rts
.endproc

.if TILE_SHADOW
; Copy the piece to the shadow that nes.get_tile reads.
; Changes: A, X, Y, write_address.
.proc text_to_shadow
        lda write_address+1
        and #%111
        cmp #4
        bcs @done               ; the second nametable has no shadow
        sta write_address+1
        ldy #0
@tile:
  .if QUEUE
        ; An older write to this cell that is still in the queue would undo this one there.
        ldx #QUEUE_CAPACITY - 1
@queued:
        lda queue_offsets,x
        cmp write_address
        bne @other
        lda queue_pages,x
        cmp write_address+1
        bne @other
        lda (text_source),y
        sta queue_values,x
@other: dex
        bpl @queued
  .endif
        lda write_address+1
        clc
        adc #>tile_shadow
        sta tile_shadow_reader+1
        tya
        tax
        lda (text_source),y
        ldy write_address
        sta (tile_shadow_reader),y
        lda write_step
        cmp #WRITE_DOWN
        lda #1
        bcc @step
        lda #32 - 1             ; the carry is set
@step:  adc write_address
        sta write_address
        bcc @same_page
        inc write_address+1
@same_page:
        txa
        tay
        iny
        cpy write_count
        bne @tile
@done:  rts
.endproc
.endif
