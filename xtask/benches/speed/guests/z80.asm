; Routines for the prover: one that the solvers settle, and one that needs a sweep.

        org 32768
        ret

        include "framework/spectrum/boxes_overlap.inc"

; In: BC, DE.  Out: DE:HL, their product.  Changes: AF.
multiply16:
        ld hl,0
        ld a,16
again:  add hl,hl
        rl e
        rl d
        jr nc,skip
        add hl,bc
        jr nc,skip
        inc de
skip:   dec a
        jr nz,again
        ret
