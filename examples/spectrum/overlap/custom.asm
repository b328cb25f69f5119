; The demo with only its data changed: the second box starts where the first ends. It shows 0.
        org $8000
        include "caller.inc"
        include "framework/spectrum/boxes_overlap.inc"

example:
        defb 2,2,8,6
        defb 8,2,13,6

        end start
