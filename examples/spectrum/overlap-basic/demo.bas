# Two boxes that share a corner, 2 by 2. The screen shows 1.
#include "caller.bas"
200 DATA 2,2,8,6,6,4,11,7
#include "framework/spectrum/boxes_overlap.bas"
#include "wide_boxes.bas"
