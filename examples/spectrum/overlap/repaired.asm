; The wrong program with the right routine put back, which makes it the custom one byte for byte.
        org $8000
        include "caller.inc"
        include "framework/spectrum/boxes_overlap.inc"

example:
        defb 2,2,8,6
        defb 8,2,13,6

        end start
