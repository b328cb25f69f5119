; SPDX-License-Identifier: MIT-0
; Metasprite animations. An animation is known by its first pose. Poses are numbered from 1, so
; that 0 can mean "none", unless all 256 numbers are in use.
;
; Each routine but the first takes the instance in X, unless there is only one, and keeps it.

.import pose_duration, pose_after       ; 0 after the last pose of an animation that finishes
.import SOME_FINISH                     ; there are such animations
.import ALL_POSE_NUMBERS, pose_goes_on  ; and then this says so instead
.import FINISHED                        ; the program asks whether one has

TRACKS_FINISH = FINISHED || ALL_POSE_NUMBERS

.segment "BSS"
animation_playing:      .res INSTANCES
animation_timer:        .res INSTANCES  ; 0 if there is none, or it has finished
.segment "SHARED"
animation_finished:     .res INSTANCES  ; 1 or 0

.segment "CODE"
; Changes: A, X, Y.
.proc animations_step
  .if INSTANCES > 1
        ldx #INSTANCES - 1
  .endif
@instance:
        lda animation_timer,x
        beq @next
        dec animation_timer,x
        bne @next
        ldy metasprite_pose,x
  .if ALL_POSE_NUMBERS
        lda pose_goes_on,y
  .else
        lda pose_after,y
  .endif
  .if SOME_FINISH && TRACKS_FINISH
        bne @goes_on
        inc animation_finished,x
        bne @next
@goes_on:
  .elseif SOME_FINISH
        beq @next
  .endif
  .if ALL_POSE_NUMBERS
        lda pose_after,y
  .endif
        jsr animation_select
@next:
  .if INSTANCES > 128
        dex
        cpx #$FF
        bne @instance
  .elseif INSTANCES > 1
        dex
        bpl @instance
  .endif
        rts
.endproc

; nes.metasprite_restart_animation.
; Changes: A, Y.
.proc animation_restart
  .if ALL_POSE_NUMBERS
        lda animation_timer,x
        ora animation_finished,x
        beq @none
        lda animation_playing,x
  .else
        lda animation_playing,x
        beq @none
  .endif
        jmp animation_start
@none:  rts
.endproc

; nes.metasprite_set_animation.
; In: A = its first pose.  Changes: A, Y.
.proc animation_set
        cmp animation_playing,x
  .if ALL_POSE_NUMBERS
        bne @start
        ldy animation_timer,x
        bne @same
        ldy animation_finished,x
        bne @same
  .else
        beq @same
  .endif
@start: sta animation_playing,x
        jmp animation_start
@same:  rts
.endproc

; In: A = the first pose.  Changes: A, Y.
.proc animation_start
  .if TRACKS_FINISH
        lsr animation_finished,x
  .endif
        jmp animation_select
.endproc

; In: A = pose.  Changes: A, Y.
.proc animation_select
        sta metasprite_pose,x
        tay
        lda pose_duration,y
        sta animation_timer,x
        jmp metasprite_mark
.endproc

; Keeps A.  Changes: Y.
.proc animation_drop
        tay
        lda #0
        sta animation_playing,x
        sta animation_timer,x
  .if TRACKS_FINISH
        sta animation_finished,x
  .endif
        tya
        rts
.endproc
