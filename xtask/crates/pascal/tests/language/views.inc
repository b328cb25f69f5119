type Halves = array[0..1] of byte;

procedure SetHigh(var Both: Halves); begin Both[Any(1)] := 7 end;

procedure Lift(var Whole: word);
var Parts: Halves absolute Whole;
begin
    inc(Parts[Any(1)])
end;

procedure LiftTwice(var Whole: word); begin Lift(Whole); Lift(Whole) end;

function Swapped(Given: word): word;
var From: Halves absolute Given; Into: Halves absolute Result; I: byte;
begin
    Result := 0;
    for I := Any(0) to 1 do Into[I] := From[1 - I]
end;

procedure Test;
var Own, Lent: word; Parts: Halves absolute Own;
begin
    Own := 258; Parts[Any(1)] := 5; Show(Own);   // 1282
    SetHigh(Parts); Show(Own);                   // 1794
    Lent := 1; LiftTwice(Lent); Show(Lent);     // 513
    Show(Swapped(Any(258)))                      // 513
end;
