; SPDX-License-Identifier: MIT-0
; The camera, which keeps the columns around it drawn, and the split that holds the status bar still.

; The bytes of the ring that have to be free before a column joins it. That keeps the columns that
; are waiting there to CAMERA_MARGIN, so none comes into view before it is drawn.
.import level_room
; Sprite 0 has one pixel. It lies behind a pixel in the last tile of the status bar, on the last
; line but one, so the PPU tells when that line ends.
.import split_x, split_tile, SPLIT_SPRITE_TILE

CAMERA_MARGIN = 5 * 16          ; how much is kept drawn beyond each side of the screen
CAMERA_VIEW   = 17 * 16         ; the columns that a screen can touch
CAMERA_STRIDE = 4 * 16          ; any further in one move, and it is quicker to draw afresh

.segment "BSS"
camera_goal:            .res 2
camera_x:               .res 2
camera_tile:            .res 1  ; the first whole column of tiles on the screen, modulo 64
camera_edge:            .res 2  ; the x of the column that the drawn ones are around
camera_changing:        .res 1  ; camera_x is half written

.segment "ZEROPAGE"
camera_scroll:          .res 1  ; what the PPU is given
camera_control:         .res 1

.segment "CODE"
; nes.set_camera.
; In: camera_goal.  Changes: A, X, Y.
.proc camera_move
        lda level_width+1
        beq @done
        jsr camera_keep_inside
@step:  lda camera_goal
        and #$F0
        sec
        sbc camera_edge
        tax
        lda camera_goal+1
        sbc camera_edge+1
        bcc @left
        bne @far
        txa
        beq @there
        cpx #CAMERA_STRIDE + 1
        bcs @far
        jsr camera_step_right
        jmp @step
@left:  cmp #$FF
        bne @far
        cpx #256 - CAMERA_STRIDE
        bcc @far
        jsr camera_step_left
        jmp @step
@far:   jsr display_off
        jmp camera_jump
@there: jmp camera_show
@done:  rts
.endproc

; A goal from 32768 up is taken for a negative one.
; In and out: camera_goal.  Changes: A, X.
.proc camera_keep_inside
        lda #0
        tax
        bit camera_goal+1
        bmi @limit
        ldx level_width+1
        dex                     ; a screen short of the end
        lda level_width
        cmp camera_goal
        txa
        sbc camera_goal+1
        bcs @done
        lda level_width
@limit: sta camera_goal
        stx camera_goal+1
@done:  rts
.endproc

; Each of these two draws the column that enters the margin, and the attributes with the first
; column of a pair.  Changes: A, X, Y.
.proc camera_step_right
        lda #16
        ldx #0
        jsr camera_step
        lda #<(CAMERA_VIEW - 16 + CAMERA_MARGIN)
        ldx #>(CAMERA_VIEW - 16 + CAMERA_MARGIN)
        jsr camera_draw_column
        bne @done
        jmp scenery_draw_attributes
@done:  rts
.endproc

.proc camera_step_left
        lda #<-16
        ldx #>-16
        jsr camera_step
        lda #<-CAMERA_MARGIN
        ldx #>-CAMERA_MARGIN
        jsr camera_draw_column
        beq @done
        jmp scenery_draw_attributes
@done:  rts
.endproc

; In: A and X = what to add to camera_edge, low and high.  Changes: A, X.
.proc camera_step
        clc
        adc camera_edge
        sta camera_edge
        txa
        adc camera_edge+1
        sta camera_edge+1
        ldx level_number
        lda level_room,x
        jmp writes_await_room
.endproc

; In: A and X = the column's distance from camera_edge, low and high.
; Out: level_x, and Z set if it is the left one of its pair.  Changes: A, X, Y.
.proc camera_draw_column
        clc
        adc camera_edge
        sta level_x
        txa
        adc camera_edge+1
        sta level_x+1
        jsr scenery_all_rows
        jsr scenery_draw_tiles
        lda level_x
        and #16
        rts
.endproc

; Draw all the columns around camera_goal, while the screen is off.
; Changes: A, X, Y.
.proc camera_jump
        lda camera_goal
        and #$F0
        sta camera_edge
        lda camera_goal+1
        sta camera_edge+1
        lda #<-CAMERA_MARGIN
        ldx #>-CAMERA_MARGIN
        jsr camera_draw_column
        lda #(CAMERA_VIEW + 2 * CAMERA_MARGIN) / 16
        sta camera_changing
@pair:  lda level_x
        pha
        jsr scenery_draw_attributes
        pla
        sta level_x
@column:
        dec camera_changing
        beq @drawn
        lda level_x
        clc
        adc #16
        sta level_x
        bcc @draw
        inc level_x+1
@draw:  jsr scenery_draw_tiles
        lda level_x
        and #16
        beq @pair
        bne @column
@drawn: jsr camera_show
        jmp display_loaded
.endproc

; In: camera_goal.  Changes: A.
.proc camera_show
        inc camera_changing
        lda camera_goal
        sta camera_x
        lda camera_goal+1
        sta camera_x+1
        dec camera_changing
        lda camera_x
        clc
        adc #7
        sta camera_tile
        lda camera_x+1
        adc #0
        lsr a
        lda camera_tile
        ror a
        lsr a
        lsr a
        sta camera_tile
        rts
.endproc

.if BLOCK_CHANGES
; Draw a block again if it is among the drawn columns, or may share an attribute byte with one.
; In: level_x, level_y.  Changes: A, X, Y.
.proc camera_redraw_block
        lda level_x
        sec
        sbc camera_edge
        tax
        lda level_x+1
        sbc camera_edge+1
        tay
        txa
        clc
        adc #CAMERA_MARGIN + 16
        bcc @from_left
        iny
@from_left:
        cmp #<(CAMERA_VIEW + 2 * CAMERA_MARGIN + 32)
        tya
        sbc #>(CAMERA_VIEW + 2 * CAMERA_MARGIN + 32)
        bcs @done
        lda level_y
        lsr a
        lsr a
        lsr a
        lsr a
        tax
        stx scenery_from
        inx
        stx scenery_to
        jsr scenery_draw_tiles
        jmp scenery_draw_attributes
@done:  rts
.endproc
.endif

; The end of a service in a level: set the scroll, at once or where the status bar ends.
; Changes: A, X.
.proc camera_serve
        ldx #0
  .if SPLITS
        lda #PPU_CONTROL
        sta PPUCTRL
        stx PPUSCROLL
        stx PPUSCROLL
  .endif
        lda camera_changing
        bne @as_before
        lda camera_x
        sta camera_scroll
        lda camera_x+1
        and #1
        ora #PPU_CONTROL
        sta camera_control
@as_before:
  .if !SPLITS
        lda camera_control
        sta PPUCTRL
        lda camera_scroll
        sta PPUSCROLL
        stx PPUSCROLL
        rts
  .else
@last:  bit PPUSTATUS           ; the last picture's hit is forgotten when VBlank ends
        bvs @last
@bar:   bit PPUSTATUS
        bvc @bar
        ; The PPU takes the nametable and the column of tiles at the end of the next line, but the
        ; pixels within a tile at once. So those wait 120 cycles, until that line has been drawn.
        lda camera_control
        sta PPUCTRL
        lda camera_scroll
        and #%11111000
        sta PPUSCROLL
        stx PPUSCROLL
    .repeat 13, pause
        pha
        pla
    .endrepeat
        lda camera_scroll
        sta PPUSCROLL
        stx PPUSCROLL
        rts
  .endif
.endproc

.if SPLITS
; Without its hit the service would never end. So each one puts the sprite and the tile back,
; whatever the program has written over them.
; Changes, for both: A, X.
.proc split_place_sprite
        lda level_width+1
        beq @done
        lda #BAR_ROWS * 8 - 10  ; its pixel is in its eighth line, and it is drawn one line lower
        sta oam+SPRITE_Y
        lda #SPLIT_SPRITE_TILE
        sta oam+SPRITE_TILE
        lda #%00100000          ; behind the background
        sta oam+SPRITE_ATTRIBUTES
        ldx level_number
        lda split_x,x
        sta oam+SPRITE_X
@done:  rts
.endproc

.proc split_place_tile
        lda level_width+1
        beq @done
        lda #>($2000 + BAR_ROWS * 32 - 1)
        sta PPUADDR
        lda #<($2000 + BAR_ROWS * 32 - 1)
        sta PPUADDR
        ldx level_number
        lda split_tile,x
        sta PPUDATA
@done:  rts
.endproc
.endif
