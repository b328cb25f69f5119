# The wrong program with the right routine put back, which makes it the custom one byte for byte.
#include "caller.bas"
200 DATA 2,2,8,6,8,2,13,6
#include "framework/spectrum/boxes_overlap.bas"
#include "wide_boxes.bas"
