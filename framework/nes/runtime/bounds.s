; SPDX-License-Identifier: MIT-0
; The rectangles of sprites and metasprites. One that would not be valid becomes 0, 0, 0, 0.

.import METASPRITE_BOUNDS
; A pose's box, and the bits of its offset that a flip changes. A pose with no box has no size.
.import collision_box_x, collision_box_y, collision_box_width, collision_box_height
.import collision_box_flip_x, collision_box_flip_y

.segment "ZEROPAGE"
; Stand-ins for rectangles that page zero has no room for.
collision_stand_ins:    .res 8

.segment "BSS"
collision_rect:         .res 1
collision_left:         .res 1

.segment "CODE"
; nes.sprite_bounds.
; In: A = the sprite's x, Y = its y, X = a rectangle that holds the offsets and the size.
; Changes: A.
.proc collision_sprite_bounds
        clc
        adc RECT_X,x
        bcs @none
        sta RECT_X,x
        tya
        adc RECT_Y,x
        bcs @none
        sta RECT_Y,x
        jmp collision_keep_if_valid
@none:  jmp collision_clear_rect
.endproc

.if METASPRITE_BOUNDS
; nes.metasprite_bounds.
; In: A = the rectangle, X = the instance unless there is only one.  Changes: A, X, Y.
.proc collision_metasprite_bounds
        sta collision_rect
        ldy metasprite_pose,x
  .if FLIP_X
        lda metasprite_state,x
        asl a
        asl a                   ; FLIPPED_X
  .endif
        lda collision_box_x,y
  .if FLIP_X
        bcc @add_x
        eor collision_box_flip_x,y
@add_x:
  .endif
        clc
        adc metasprite_x,x
        bvs @none
        eor #$80
        sta collision_left
  .if FLIP_Y
        lda metasprite_state,x
        asl a                   ; FLIPPED_Y
  .endif
        lda collision_box_y,y
  .if FLIP_Y
        bcc @add_y
        eor collision_box_flip_y,y
@add_y:
  .endif
        clc
        adc metasprite_y,x
        bvs @none
        eor #$80
        ldx collision_rect
        sta RECT_Y,x
        lda collision_left
        sta RECT_X,x
        lda collision_box_width,y
        sta RECT_WIDTH,x
        lda collision_box_height,y
        sta RECT_HEIGHT,x
        jmp collision_keep_if_valid
@none:  ldx collision_rect
        jmp collision_clear_rect
.endproc
.endif

; In: X = the rectangle.  Changes: A.
.proc collision_keep_if_valid
        lda #0
        sec
        sbc RECT_WIDTH,x        ; 256 - width, the furthest right that it may start
        bcs @none               ; no width
        cmp RECT_X,x
        bcc @none
        lda #0
        sbc RECT_HEIGHT,x
        bcs @none
        cmp RECT_Y,x
        bcc @none
        rts
@none:  jmp collision_clear_rect
.endproc

; In: X = the rectangle.  Changes: A.
.proc collision_clear_rect
        lda #0
        sta RECT_X,x
        sta RECT_Y,x
        sta RECT_WIDTH,x
        sta RECT_HEIGHT,x
        rts
.endproc
