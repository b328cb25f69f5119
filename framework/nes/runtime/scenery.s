; SPDX-License-Identifier: MIT-0
; Draws a level's blocks, through the ring of writes. The two nametables lie side by side, and
; hold 32 columns of blocks; a column goes where its number, modulo 32, puts it.

.segment "ZEROPAGE"
scenery_palettes:       .res 2
scenery_upper:          .res 2  ; the lists of tiles for one side of a block
scenery_lower:          .res 2
scenery_row:            .res 1

.segment "BSS"
scenery_from:           .res 1  ; the rows of blocks to draw, up to but not including the second
scenery_to:             .res 1
scenery_blocks:         .res 16 ; one column, by row
scenery_attributes:     .res 16 ; the bytes for two columns, at the even rows
scenery_corners:        .res 1
scenery_records:        .res 1
scenery_bar:            .res 8  ; the attribute bytes that the status bar has the top half of

.segment "CODE"
; Choose every row of the level.  Changes: A.
.proc scenery_all_rows
        lda level_first_row
        lsr a
        sta scenery_from
        lda #LEVEL_ROWS
        sta scenery_to
        rts
.endproc

; In: level_x, scenery_from, scenery_to.  Changes: A, X, Y.
.proc scenery_draw_tiles
        jsr scenery_read_column
        bcs @done
        lda scenery_palettes
        sta scenery_lower
        lda scenery_palettes+1
        sta scenery_lower+1
        lda #0
        jsr scenery_draw_side
        lda #1
        jmp scenery_draw_side
@done:  rts
.endproc

; In: A = 0 for the left tiles and then 1 for the right; scenery_lower = the list before theirs.
; Changes: A, X, Y.
.proc scenery_draw_side
        sta scenery_row
        lda scenery_from
        asl a
        tax
        lda level_x+1
        lsr a
        lda level_x
        ror a
        lsr a
        lsr a
        and #%111110
        ora scenery_row
        jsr write_locate

        ldx level_number
        lda scenery_lower
        sec
        adc level_last_block,x
        sta scenery_upper
        lda scenery_lower+1
        adc #0
        sta scenery_upper+1
        lda scenery_upper
        sec
        adc level_last_block,x
        sta scenery_lower
        lda scenery_upper+1
        adc #0
        sta scenery_lower+1

        lda #WRITE_DOWN
        sta write_step
        lda scenery_to
        sec
        sbc scenery_from
        asl a
        jsr write_begin
        ldy scenery_from
@block: sty scenery_row
        lda scenery_blocks,y
        tay
        lda (scenery_upper),y
        sta writes_ring,x
        inx
        lda (scenery_lower),y
        sta writes_ring,x
        inx
        ldy scenery_row
        iny
        cpy scenery_to
        bne @block
        jmp write_end
.endproc

; An attribute byte covers two rows of two columns, so this works out the column's neighbour too.
; In: level_x, scenery_from, scenery_to.  Changes: A, X, Y, level_x.
.proc scenery_draw_attributes
        lda level_x
        ora #16
        ldx #%11001100
        jsr scenery_merge_palettes
        lda level_x
        and #$100 - 32
        ldx #%00110011
        jsr scenery_merge_palettes
        bcs @done
        lda level_x
        asl a
        rol a
        rol a
        rol a
        sta scenery_corners     ; now the byte's place in its row
  .if ODD_BARS
        tay
        lda level_first_row
        lsr a
        tax
        lsr a
        bcc @apart
        lda scenery_attributes-1,x
        and #$F0
        ora scenery_bar,y
        sta scenery_attributes-1,x
@apart:
  .endif
        ; A step down is four rows of attribute bytes, so four records of two reach them all.
        lda #4
        sta scenery_records
        lda scenery_from
        and #$FE
        tay
@record:
        sty scenery_row
        jsr scenery_write_attributes
        ldy scenery_row
        iny
        iny
        cpy scenery_to
        bcs @done
        dec scenery_records
        bne @record
@done:  rts
.endproc

; In: Y = an even row, level_x, scenery_corners = the place in the row.  Changes: A, X, Y.
.proc scenery_write_attributes
        lda level_x+1
        and #1
        asl a
        asl a
        ora #>$23C0
        sta write_address+1
        tya
        asl a
        asl a
        ora #<$23C0
        ora scenery_corners
        sta write_address
        lda #WRITE_DOWN
        sta write_step
        tya
        clc
        adc #8
        cmp scenery_to
        lda #1
        bcs @begin
        lda #2
@begin: jsr write_begin
        lda scenery_attributes,y
        sta writes_ring,x
        inx
        lsr write_count
        bcs @end
        lda scenery_attributes+8,y
        sta writes_ring,x
        inx
@end:   jmp write_end
.endproc

; Put one column's palettes into scenery_attributes.
; In: A = the low byte of its x, X = its corners of a byte.  Out: carry set if it is outside the
; level.  Changes: A, X, Y.
.proc scenery_merge_palettes
        sta level_x
        stx scenery_corners
        jsr scenery_read_column
        bcs @done
        lda scenery_from
        and #$FE
        tax
@rows:  ldy scenery_blocks+1,x
        lda (scenery_palettes),y
        ldy scenery_blocks,x
        eor (scenery_palettes),y
        and #$F0
        eor (scenery_palettes),y
        eor scenery_attributes,x
        and scenery_corners
        eor scenery_attributes,x
        sta scenery_attributes,x
        inx
        inx
        cpx scenery_to
        bcc @rows
        clc
@done:  rts
.endproc

; In: level_x.  Out: carry set if it is outside the level; else scenery_blocks.  Changes: A, X, Y.
.proc scenery_read_column
        jsr level_find_column
        bcs @done
        lda level_first_row
        lsr a
        tay
@block: lda (level_column),y
        sta scenery_blocks,y
        iny
        cpy #LEVEL_ROWS
        bne @block
  .if BLOCK_CHANGES
        jsr change_list
@link:  tax
        beq @read
        lda change_keys-1,x
        eor level_x+1
        and #$0F
        bne @next
        lda change_keys-1,x
        lsr a
        lsr a
        lsr a
        lsr a
        tay
        lda change_blocks-1,x
        sta scenery_blocks,y
@next:  lda change_next-1,x
        jmp @link
@read:
  .endif
        clc
@done:  rts
.endproc

.if ODD_BARS
; Read back the row of attribute bytes in which the status bar ends, while the screen is off.
; Changes: A, X.
.proc scenery_read_bar
        lda #>$23C0
        sta PPUADDR
        lda level_first_row
        asl a
        and #%111000
        ora #<$23C0
        sta PPUADDR
        lda PPUDATA             ; reads lag by one
        ldx #0
@byte:  lda PPUDATA
        sta scenery_bar,x
        inx
        cpx #8
        bne @byte
        rts
.endproc
.endif
