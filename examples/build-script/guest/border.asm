; Colours the border and returns to BASIC.
        include "colours.inc"

        org $8000
start:  ld a,border
        out ($FE),a
        ret

        end start
