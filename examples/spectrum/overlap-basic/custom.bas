# The demo with only its data changed: the second box starts where the first ends. It shows 0.
#include "caller.bas"
200 DATA 2,2,8,6,8,2,13,6
#include "framework/spectrum/boxes_overlap.bas"
#include "wide_boxes.bas"
