; Do two boxes share any area?
;
; In:      rect_a and rect_b, four bytes each: left, top, right, bottom, from 0 to 255. A box holds
;          its left and top edges but not its right and bottom ones, so [2,2,8,6] is 6 by 4.
; Out:     carry set if they overlap. Boxes that only touch do not, and a box with no width or
;          height, or with its edges the wrong way round, overlaps nothing.
; Changes: AF, B. It writes no memory and pushes nothing.
;
; Include it once, anywhere outside the flow of execution. Clip an edge that would pass 255: one
; that has wrapped round makes the box empty. An interrupt handler that calls this must put
; rect_a and rect_b back as it found them.
;
; The shared part of two boxes ends at the nearer of their right edges. It has some width exactly
; when both left edges come before that, which also rules out an empty box. Likewise downwards.
boxes_overlap:
        ld a,(rect_a+2)
        ld b,a
        ld a,(rect_b+2)
        cp b
        jr nc,boxes_overlap_across
        ld b,a
boxes_overlap_across:           ; B is the nearer right edge
        ld a,(rect_a)
        cp b
        ret nc                  ; no carry is both "not before" and the answer "apart"
        ld a,(rect_b)
        cp b
        ret nc

        ld a,(rect_a+3)
        ld b,a
        ld a,(rect_b+3)
        cp b
        jr nc,boxes_overlap_down
        ld b,a
boxes_overlap_down:             ; B is the nearer bottom edge
        ld a,(rect_a+1)
        cp b
        ret nc
        ld a,(rect_b+1)
        cp b                    ; the last comparison is the answer
        ret

; Side by side, so that one LDIR can fill both.
rect_a: defs 4
rect_b: defs 4
