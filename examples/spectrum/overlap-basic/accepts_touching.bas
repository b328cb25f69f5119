# The overlap routine with a deliberate fault: where line 8030 compares one box with the other, it
# has <= for <. Boxes that only touch now overlap.
8000 LET hit=-1
8010 FOR k=1 TO 4: IF a(k)<>ABS INT a(k) OR b(k)<>ABS INT b(k) OR a(k)>65535 OR b(k)>65535 THEN RETURN
8020 NEXT k
8030 LET hit=a(1)<a(3) AND a(1)<=b(3) AND b(1)<=a(3) AND b(1)<b(3) AND a(2)<a(4) AND a(2)<=b(4) AND b(2)<=a(4) AND b(2)<b(4): RETURN
