# Do two boxes share any area? GO SUB 8000.
#
# In:      the arrays a(4) and b(4): left, top, right, bottom, whole numbers from 0 to 65535. A box
#          holds its left and top edges but not its right and bottom ones.
# Out:     hit is 1 if they overlap. It is 0 if they are apart or only touch, or if one has no width
#          or height. It is -1 if any edge is negative, fractional or too large.
# Changes: hit, k. It takes lines 8000 to 8030.
#
# The boxes overlap when both left edges come before both right edges, and both top edges before
# both bottom ones. ABS INT leaves a number alone only if it is whole and not negative.
8000 LET hit=-1
8010 FOR k=1 TO 4: IF a(k)<>ABS INT a(k) OR b(k)<>ABS INT b(k) OR a(k)>65535 OR b(k)>65535 THEN RETURN
8020 NEXT k
8030 LET hit=a(1)<a(3) AND a(1)<b(3) AND b(1)<a(3) AND b(1)<b(3) AND a(2)<a(4) AND a(2)<b(4) AND b(2)<a(4) AND b(2)<b(4): RETURN
