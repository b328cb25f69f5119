; The touching boxes again, with a faulty routine. It shows 1, and the oracle must catch it.
        org $8000
        include "caller.inc"
        include "accepts_touching.inc"

example:
        defb 2,2,8,6
        defb 8,2,13,6

        end start
