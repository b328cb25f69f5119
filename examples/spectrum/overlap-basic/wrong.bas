# The touching boxes again, with a faulty routine. It shows 1, and the oracle must catch it.
#include "caller.bas"
200 DATA 2,2,8,6,8,2,13,6
#include "accepts_touching.bas"
#include "wide_boxes.bas"
