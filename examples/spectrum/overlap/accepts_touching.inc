; boxes_overlap with a deliberate fault. It takes each right and bottom edge in turn. The same box's
; opposite edge must come before it, but the other box's need only be "not past" it, so boxes that
; only touch now overlap.
boxes_overlap:
        ld a,(rect_a+2)
        ld b,a
        ld a,(rect_a)
        cp b
        ret nc
        ld a,(rect_b)
        call not_past
        ret nc

        ld a,(rect_a+3)
        ld b,a
        ld a,(rect_a+1)
        cp b
        ret nc
        ld a,(rect_b+1)
        call not_past
        ret nc

        ld a,(rect_b+2)
        ld b,a
        ld a,(rect_b)
        cp b
        ret nc
        ld a,(rect_a)
        call not_past
        ret nc

        ld a,(rect_b+3)
        ld b,a
        ld a,(rect_b+1)
        cp b
        ret nc
        ld a,(rect_a+1)

; Sets carry if A is at most B.
not_past:
        cp b
        ret nz
        scf                     ; the fault
        ret

rect_a: defs 4
rect_b: defs 4
