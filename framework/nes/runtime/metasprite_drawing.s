; SPDX-License-Identifier: MIT-0
; Draws the metasprites that have changed into the sprite table.
;
; Poses that differ only in their tiles share a shape: three lists, of x, y and attributes. An
; offset is that of a component's centre, so flipping just negates it. One index reads both the
; shape and the tiles, because a pose's tile pointer is set back by where its shape starts.

.import pose_tiles_low, pose_tiles_high
.import pose_can_show                           ; VISIBLE, or 0 if it has no components
.import instance_end_sprite                     ; the offset after its last slot
.import SLOTLESS, instance_has_slots            ; some have none
.import SCATTERED, sprite_after_slot            ; some have slots that are not adjacent
.import SHAPES_SIZE                             ; the components of all shapes together

MANY_SHAPES = SHAPES_SIZE > 255
.if MANY_SHAPES
  .import pose_shape_low, pose_shape_high       ; the three lists follow one another
.else
  .import pose_shape_start, shape_x, shape_y, shape_attributes
.endif

.segment "ZEROPAGE"
draw_tiles:             .res 2
draw_shape_x:           .res 2
draw_shape_y:           .res 2
draw_shape_attributes:  .res 2

.segment "SHARED"
metasprites_in_hand:    .res 1  ; the main program is drawing, so a service must not

.segment "BSS"
draw_shape_end:         .res 1
draw_flips:             .res 1  ; what flipping does to the attributes
.if INSTANCES > 1
draw_instance:          .res 1
draw_end_sprite:        .res 1
draw_x:                 .res 1
draw_y:                 .res 1
draw_state:             .res 1
.else
draw_end_sprite = instance_end_sprite
draw_x          = metasprite_x
draw_y          = metasprite_y
draw_state      = metasprite_state
.endif

.segment "CODE"
; Changes: A, X, Y.
.proc metasprites_draw
  .if INSTANCES > 1
        ldx #INSTANCES - 1
  .endif
@instance:
        lda metasprite_state,x
        lsr a
        bcs @next
        inc metasprite_state,x  ; DRAWN
  .if SLOTLESS
        lda instance_has_slots,x
        beq @next
  .endif
  .if INSTANCES > 1
        stx draw_instance
        lda instance_end_sprite,x
        sta draw_end_sprite
        lda metasprite_x,x
        sta draw_x
        lda metasprite_y,x
        sta draw_y
    .if SLIDES
        lda metasprite_state,x
        sta draw_state
    .endif
        jsr metasprite_draw
        ldx draw_instance
    .if SLIDES
        lda draw_state
        sta metasprite_state,x
    .endif
@next:  dex
    .if INSTANCES > 128
        cpx #$FF
        bne @instance
    .else
        bpl @instance
    .endif
  .else
        jsr metasprite_draw
@next:
  .endif
        rts
.endproc

; In: X = the instance.  Changes: A, X, Y.
.proc metasprite_draw
        ldy metasprite_pose,x
        lda pose_tiles_low,y
        sta draw_tiles
        lda pose_tiles_high,y
        sta draw_tiles+1
  .if MANY_SHAPES
        jsr metasprite_point_at_shape
  .endif
  .if FLIP_X || FLIP_Y
        lda metasprite_state,x
        and #FLIPPED_X + FLIPPED_Y
        sta draw_flips
  .endif
        lda metasprite_state,x
  .if EMPTY_POSES
        and pose_can_show,y
  .endif
        lsr a
        lsr a                   ; VISIBLE
  .if INSTANCES > 1
        lda instance_first_sprite,x
        tax
  .else
        ldx instance_first_sprite
  .endif
        bcc @hide
        clc
        lda pose_size,y
  .if MANY_SHAPES
        sta draw_shape_end
        ldy #0
  .else
        adc pose_shape_start,y
        sta draw_shape_end
        lda pose_shape_start,y
        tay
  .endif

@component:                     ; the carry is clear
  .if MANY_SHAPES
        lda (draw_shape_y),y
  .else
        lda shape_y,y
  .endif
  .if FLIP_Y
        bit draw_flips
        bpl @add_y
        eor #$FF
        sec
@add_y:
  .endif
        adc draw_y
        bvs @off_screen
        clc
        adc #128 - 5            ; from the centre to the line above the top
        cmp #232
        bcs @off_screen
        sta oam+SPRITE_Y,x

  .if MANY_SHAPES
        lda (draw_shape_x),y
  .else
        lda shape_x,y
  .endif
  .if FLIP_X
        bit draw_flips
        bvc @add_x
        eor #$FF
        sec
@add_x:
  .endif
        adc draw_x
        bvs @off_screen
        clc
        adc #128 - 4            ; from the centre to the left edge
        cmp #249
        bcs @off_screen
        sta oam+SPRITE_X,x

        lda (draw_tiles),y
        sta oam+SPRITE_TILE,x
  .if MANY_SHAPES
        lda (draw_shape_attributes),y
  .else
        lda shape_attributes,y
  .endif
  .if FLIP_X || FLIP_Y
        eor draw_flips
  .endif
        sta oam+SPRITE_ATTRIBUTES,x
@placed:
  .if SCATTERED
        jsr metasprite_next_slot
  .else
        inx
        inx
        inx
        inx
  .endif
        iny
        cpy draw_shape_end
        bcc @component

@rest:  cpx draw_end_sprite
        beq @done
@hide:  lda #HIDDEN
        sta oam+SPRITE_Y,x
  .if SCATTERED
        jsr metasprite_next_slot
  .else
        inx
        inx
        inx
        inx
  .endif
        jmp @rest

@off_screen:
  .if SLIDES
        lda draw_state
        ora #CLIPPED
        sta draw_state
  .endif
        lda #HIDDEN
        sta oam+SPRITE_Y,x
        bne @placed
@done:  rts
.endproc

.if SCATTERED
; In: X = the offset of one of an instance's slots.  Out: X = that of its next.  Changes: A.
.proc metasprite_next_slot
        txa
        lsr a
        lsr a
        tax
        lda sprite_after_slot,x
        tax
        rts
.endproc
.endif

.if MANY_SHAPES
; In: Y = pose.  Changes: A.
.proc metasprite_point_at_shape
        lda pose_shape_low,y
        sta draw_shape_x
        clc
        adc #<SHAPES_SIZE
        sta draw_shape_y
        lda pose_shape_high,y
        sta draw_shape_x+1
        adc #>SHAPES_SIZE
        sta draw_shape_y+1
        lda draw_shape_y
        adc #<SHAPES_SIZE
        sta draw_shape_attributes
        lda draw_shape_y+1
        adc #>SHAPES_SIZE
        sta draw_shape_attributes+1
        rts
.endproc
.endif
