10 REM O and P move the star. Reach the coin to win.
20 LET hero=15: LET coin=24: LET moves=0
30 CLS : PRINT AT 11,coin;"o"
40 PRINT AT 11,hero;"*"
50 IF hero=coin THEN GO TO 200
60 LET k$=INKEY$
70 LET way=(k$="p" AND hero<31)-(k$="o" AND hero>0)
80 IF way=0 THEN GO TO 60
90 PRINT AT 11,hero;" "
100 LET hero=hero+way: LET moves=moves+1
110 GO TO 40
200 PRINT AT 2,8;"Won in ";moves;" moves"
210 STOP
