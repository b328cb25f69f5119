; SPDX-License-Identifier: MIT-0
; The sprite table. Most setters are a store or two, which the compiler writes in place.

.import SPRITE_SLOTS            ; one more than the highest slot that a `sprite` can name
.import SPRITE_ZERO_WAITS       ; other calls use slot 0 too, so set_sprite_zero cannot write it

SPRITE_Y          = 0
SPRITE_TILE       = 1
SPRITE_ATTRIBUTES = 2
SPRITE_X          = 3
HIDDEN            = $FF

.segment "OAM"
oam:                    .res 256

.segment "BSS"
sprite_kept_y:          .res SPRITE_SLOTS

.segment "SHARED"
sprite_zero_next:       .res 4
sprite_zero_pending:    .res 1          ; 1 or 0

.segment "CODE"
; Changes: A.
.proc sprites_upload
  .if SPRITE_ZERO_WAITS
        lsr sprite_zero_pending
        bcc @copy
    .repeat 4, field
        lda sprite_zero_next + field
        sta oam + field
    .endrepeat
  .endif
@copy:  lda #>oam
        sta OAMDMA
        rts
.endproc

; nes.sprite_set_y, where the slot is not known in advance.
; In: A = slot, Y = y.  Changes: A, X, Y.
.proc sprite_set_y
        tax
        tya
        sta sprite_kept_y,x
        txa
        asl a
        asl a
        tax
        tya
        ldy oam+SPRITE_Y,x
        iny
        beq @hidden
        sta oam+SPRITE_Y,x
@hidden:
        rts
.endproc
