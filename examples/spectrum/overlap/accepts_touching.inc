; boxes_overlap with a deliberate fault: it asks whether each left edge is "not past" the nearer
; right edge, where it should ask whether it is before it. Boxes that only touch now overlap.
boxes_overlap:
        ld a,(rect_a+2)
        ld b,a
        ld a,(rect_b+2)
        cp b
        jr nc,wrong_across
        ld b,a
wrong_across:
        ld a,(rect_a)
        call not_past
        ret nc
        ld a,(rect_b)
        call not_past
        ret nc

        ld a,(rect_a+3)
        ld b,a
        ld a,(rect_b+3)
        cp b
        jr nc,wrong_down
        ld b,a
wrong_down:
        ld a,(rect_a+1)
        call not_past
        ret nc
        ld a,(rect_b+1)

; Sets carry if A is at most B.
not_past:
        cp b
        ret nz
        scf                     ; the fault
        ret

rect_a: defs 4
rect_b: defs 4
