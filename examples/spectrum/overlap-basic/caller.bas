# Answers every case in the table that the manifest declares, then shows the answer for the two
# boxes in line 200. The table is the DATA from line 9000: how many cases, then a line for each.
10 DIM a(4): DIM b(4)
20 RESTORE 9000: READ n: DIM r(n)
30 FOR c=1 TO n: GO SUB 100: LET r(c)=hit: NEXT c
40 LET completed=165
50 RESTORE 200: GO SUB 100: LET result=hit
60 CLS: PRINT result
70 LET ready=239: STOP
100 READ a(1),a(2),a(3),a(4),b(1),b(2),b(3),b(4): GO SUB 8000: RETURN
