type Row = array[0..3] of word;
var A, B: byte; Total: word; Cells: Row; I: byte;

procedure Swap(var X, Y: byte);
var Kept: byte;
begin
    Kept := X; X := Y; Y := Kept
end;

procedure Add(var Sum: word; Amount: word); begin inc(Sum, Amount) end;
procedure AddTwice(var Sum: word); begin Add(Sum, 100); Add(Sum, Sum) end;
procedure Split(Whole: word; out Low, High: byte); begin Low := lo(Whole); High := hi(Whole) end;

{ Its parameter is the global that it also names. }
procedure Both(var X: byte); begin X := 1; A := 2; Show(X) end;

procedure Fill(var Into: Row; First: word);
var K: byte;
begin
    for K := low(Into) to high(Into) do Into[K] := First + K
end;

function Drained(From: Row): word;
begin
    Drained := From[3]; From[3] := 0
end;

function Next: byte; begin inc(I); Next := I end;

procedure Test;
var Own: Row; Mine: word; Pair: array[0..1] of byte absolute Mine;
begin
    A := Any(1); B := Any(2); Swap(A, B); Show(A); Show(B); // 2 1
    Swap(A, A); Show(A); // 2
    Both(A); // 2
    Total := Any(200); AddTwice(Total); Show(Total); // 600
    Split(Total, A, B); Show(A); Show(B); // 88 2
    Fill(Cells, 254); Fill(Own, 1000); Show(Cells[3]); Show(Own[1]); // 257 1001
    I := 0; Add(Cells[Next], 5); Show(Cells[1]); Show(I); // 260 1
    Show(Drained(Cells)); Show(Cells[3]); // 257 257
    Cells := Own; Show(Cells[Any(2)]); // 1002
    Mine := Any($1234); Pair[0] := 1; Show(Mine); Show(Pair[1]) // 4609 18
end;
