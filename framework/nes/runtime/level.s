; SPDX-License-Identifier: MIT-0
; A level: columns of 16x16 blocks, which stay in ROM and can be read in any order.
;
; A level has a pointer for each column, into a pool where columns are shared and may overlap. The
; pointer is set back by the rows above the level, so that a row of the screen is its index.
; Positions are in pixels: x along the level, and y down the screen.

.import level_columns_low, level_columns_high   ; each level's list of pointers
.import level_width_low, level_width_high, level_tops
; Each level's blocks, as five lists: palettes (in all four corners of an attribute byte), then the
; top left, bottom left, top right and bottom right tiles.
.import level_blocks_low, level_blocks_high, level_last_block
.import level_screen_low, level_screen_high     ; the screen that has its colours and status bar
.import OPEN_TOPS                               ; a level leaves blank rows above it
.import BLOCK_CHANGES, CHANGE_LISTS
.import ODD_BARS                                ; a status bar ends halfway down an attribute byte
.import BAR_ROWS, BLANK_TILE                    ; its height is in tiles

LEVEL_ROWS      = 15
CHANGE_CAPACITY = 128

.segment "ZEROPAGE"
level_pointers: .res 2          ; its low byte is that of the level's list
level_column:   .res 2
level_x:        .res 2

.segment "BSS"
level_y:                .res 1  ; a multiple of 16
level_number:           .res 1
level_pointers_page:    .res 1
level_width:            .res 2  ; 0 if no level is loaded
level_top:              .res 1  ; how much of the screen is above it, in pixels
level_first_row:        .res 1  ; and in tiles

; The blocks that the program has changed, in a linked list for each of 16 columns in turn. A key
; is the rest of the position. Changes are numbered from 1, which leaves 0 to end a list.
change_first:   .res CHANGE_LISTS
change_next:    .res CHANGE_CAPACITY
change_keys:    .res CHANGE_CAPACITY
change_blocks:  .res CHANGE_CAPACITY
change_count:   .res 1
change_key:     .res 1
change_block:   .res 1

.include "framework/nes/runtime/scenery.s"
.include "framework/nes/runtime/camera.s"

.segment "CODE"
; nes.load_level.
; In: X = the level, camera_goal.  Changes: A, X, Y.
.proc level_load
        txa
        pha
        lda level_screen_low,x
        ldy level_screen_high,x
        jsr screen_load
        pla
        sta level_number
        tax
        lda level_columns_low,x
        sta level_pointers
        lda level_columns_high,x
        sta level_pointers_page
        lda level_blocks_low,x
        sta scenery_palettes
        lda level_blocks_high,x
        sta scenery_palettes+1
        lda level_width_low,x
        sta level_width
        lda level_width_high,x
        sta level_width+1
        lda level_tops,x
        sta level_top
        lsr a
        lsr a
        lsr a
        sta level_first_row
  .if ODD_BARS
        jsr scenery_read_bar
  .endif
  .if BLOCK_CHANGES
        lda #0
        sta change_count
        ldx #CHANGE_LISTS - 1
@list:  sta change_first,x
        dex
        bpl @list
  .endif
        jsr camera_keep_inside
        jmp camera_jump
.endproc

; Go back to a plain screen, while the screen is off.
; Changes: A, X, Y.
.proc level_leave
  .if SCROLL || OPEN_TOPS
        lda #>$2400             ; either could show what is left in the second nametable
        sta PPUADDR
        ldx #0
        stx PPUADDR
        ldy #4
        lda #BLANK_TILE
@cell:  sta PPUDATA
        inx
        bne @cell
        dey
        bne @cell
  .endif
        lda #0
        sta level_width
        sta level_width+1
        sta camera_x
        sta camera_x+1
        sta camera_tile
  .if SPLITS
        lda #HIDDEN
        sta oam+SPRITE_Y
  .endif
        rts
.endproc

; nes.block_at.
; In: level_x, A = y.  Out: A = the block, or 0 outside the level.  Changes: X, Y.
.proc level_block_at
        jsr level_find_block
        bcs @outside
  .if BLOCK_CHANGES
        jsr change_find
        beq @unchanged
        lda change_blocks-1,x
        rts
@unchanged:
  .endif
        lda level_y
        lsr a
        lsr a
        lsr a
        lsr a
        tay
        lda (level_column),y
        rts
@outside:
        lda #0
        rts
.endproc

; In: level_x, A = y.  Out: carry set if that is outside the level; else level_column, level_y.
; Changes: A, Y.
.proc level_find_block
        cmp level_top
        bcc @above
        cmp #LEVEL_ROWS * 16
        bcs @done
        and #$F0
        sta level_y
        jmp level_find_column
@above: sec
@done:  rts
.endproc

; In: level_x.  Out: carry set if that is outside the level; else level_column.  Changes: A, Y.
.proc level_find_column
        lda level_x
        cmp level_width
        lda level_x+1
        sbc level_width+1
        bcs @done
        lda level_x+1
        sta level_pointers+1
        lda level_x
  .repeat 3, halving
        lsr level_pointers+1
        ror a
  .endrepeat
        and #$FE
        tay
        lda level_pointers+1
        clc
        adc level_pointers_page
        sta level_pointers+1
        lda (level_pointers),y
        sta level_column
        iny
        lda (level_pointers),y
        sta level_column+1
@done:  rts
.endproc

.if BLOCK_CHANGES
; nes.set_block.
; In: level_x, A = y, X = the block.  Changes: A, X, Y.
.proc level_set_block
        stx change_block
        jsr level_find_block
        bcs @done
        ldx level_number
        lda level_last_block,x
        cmp change_block
        bcc @done
        jsr change_find
        bne @store
        ldx change_count
        cpx #CHANGE_CAPACITY
        bcs runtime_block_change_dropped
        inx
        stx change_count
        lda change_key
        sta change_keys-1,x
        lda change_first,y
        sta change_next-1,x
        txa
        sta change_first,y
@store: lda change_block
        sta change_blocks-1,x
        jmp camera_redraw_block
runtime_block_change_dropped:
        nop
@done:  rts
.endproc

; In: level_x, level_y.  Out: X = the change there, with Z set if it is 0; Y = its list; change_key.
; Changes: A.
.proc change_find
        lda level_x+1
        and #$0F
        ora level_y
        sta change_key
        jsr change_list
@link:  tax
        beq @done
        lda change_keys-1,x
        cmp change_key
        beq @found
        lda change_next-1,x
        jmp @link
@found: txa
@done:  rts
.endproc

; In: level_x.  Out: Y = that column's list, A = its first change.
.proc change_list
        lda level_x
        lsr a
        lsr a
        lsr a
        lsr a
  .if CHANGE_LISTS > 16
        eor level_x+1
        and #$0F
        eor level_x+1
  .endif
        tay
        lda change_first,y
        rts
.endproc
.endif
