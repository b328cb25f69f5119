; SPDX-License-Identifier: MIT-0
; Metasprite instances and their setters. A setter that changes something marks the instance,
; which is then drawn once, however many setters there were.
;
; A pose is one of the frames that the program can reach, numbered so that each animation's are
; together. Each routine takes the instance in X, unless there is only one, and keeps it.

.import INSTANCES
.import FLIP_X, FLIP_Y          ; the program flips along these axes
.import SLIDES                  ; a short move may adjust the sprite table in place
.import instance_first_sprite   ; the offset in the sprite table of its first slot

.if SLIDES
  .segment "ZEROPAGE"
.else
  .segment "BSS"
.endif
; The anchor less 128. Signed, it can be added to a signed offset, and V says "off the screen".
metasprite_x:           .res INSTANCES
metasprite_y:           .res INSTANCES

.segment "BSS"
metasprite_pose:        .res INSTANCES
metasprite_visible:     .res INSTANCES  ; 1 or 0
metasprite_flip_x:      .res INSTANCES  ; $FF or 0
metasprite_flip_y:      .res INSTANCES
metasprite_drawn:       .res INSTANCES  ; 1 or 0
; If every component is on the screen, the offset in the sprite table after the last. Else 0.
metasprite_whole:       .res INSTANCES

move_y:                 .res 1
slide_step:             .res 1
slide_limit:            .res 1
slide_end:              .res 1

.segment "CODE"
; In: A = x, Y = y.  Changes: A, Y.
.proc metasprite_set_position
  .if SLIDES
        sty move_y
        eor #$80
        tay
        sec
        sbc metasprite_x,x
        beq @vertical
        sty metasprite_x,x
        ldy #244 + SPRITE_X
        jsr metasprite_slide
@vertical:
        lda move_y
        eor #$80
        tay
        sec
        sbc metasprite_y,x
        beq @done
        sty metasprite_y,x
        ldy #232 + SPRITE_Y
        jmp metasprite_slide
  .else
        eor #$80
        cmp metasprite_x,x
        beq @vertical
        sta metasprite_x,x
        lsr metasprite_drawn,x
@vertical:
        tya
        eor #$80
        cmp metasprite_y,x
        beq @done
        sta metasprite_y,x
        lsr metasprite_drawn,x
  .endif
@done:  rts
.endproc

.if SLIDES
; Move an instance's sprites along one axis, for a third of the cost of drawing them. This only
; works while all stay on the screen. A step of at most 7 cannot wrap round to a valid
; coordinate, so one comparison a sprite tells; otherwise the instance is left to be drawn.
; In: A = the step, V set if it overflowed, Y = a limit whose low two bits pick the OAM byte.
; Changes: A, Y.
.proc metasprite_slide
        bvs @redraw
        sta slide_step
        clc
        adc #7
        cmp #15
        bcs @redraw
        lda metasprite_whole,x
        beq @redraw
  .if INSTANCES > 1
        sta slide_end
  .endif
        sty slide_limit
        tya
        and #3
        ora instance_first_sprite,x
        tay
@sprite:
        lda oam,y
        adc slide_step
        cmp slide_limit
        bcs @redraw
        sta oam,y
        tya
        adc #4
        tay
  .if INSTANCES > 1
        cpy slide_end
  .else
        cpy metasprite_whole
  .endif
        bcc @sprite
        rts
@redraw:
        lsr metasprite_drawn,x
        rts
.endproc
.endif

; In: A = pose.  Changes: Y.
.proc metasprite_set_frame
  .if ANIMATIONS
        jsr animation_drop
  .endif
        cmp metasprite_pose,x
        beq @same
        sta metasprite_pose,x
        lsr metasprite_drawn,x
@same:  rts
.endproc

; In: A = 1 or 0.
.proc metasprite_set_visible
        cmp metasprite_visible,x
        beq @same
        sta metasprite_visible,x
        lsr metasprite_drawn,x
@same:  rts
.endproc

; In: A = $FF or 0.
.proc metasprite_set_flip_x
        cmp metasprite_flip_x,x
        beq @same
        sta metasprite_flip_x,x
        lsr metasprite_drawn,x
@same:  rts
.endproc

; In: A = $FF or 0.
.proc metasprite_set_flip_y
        cmp metasprite_flip_y,x
        beq @same
        sta metasprite_flip_y,x
        lsr metasprite_drawn,x
@same:  rts
.endproc
