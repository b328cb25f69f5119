10 REM Only on square 6 does T take, and the bag holds one
20 DIM b(1): LET n=0: LET x=0
30 LET k$=INKEY$
40 IF k$="p" THEN IF x<9 THEN LET x=x+1
50 IF k$="o" AND x>0 THEN LET x=x-1
60 IF k$="t" AND x=6 THEN LET n=n+1: LET b(n)=x: LET x=0
70 IF k$="q" THEN STOP
80 GO TO 30
