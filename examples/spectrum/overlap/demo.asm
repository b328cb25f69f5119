; Two boxes that share a corner, 2 by 2. The screen shows 1.
        org $8000
        include "caller.inc"
        include "framework/spectrum/boxes_overlap.inc"

example:
        defb 2,2,8,6
        defb 6,4,11,7

        end start
