type Way = (North, East, South, West); Digit = 0..9; Line = array[-2..2] of shortint;
const
    Turn: array[Way] of Way = (East, South, West, North);
    Magic: array[1..2, 1..3] of word = ((1, 20, 300), (4000, 50000, 6));
    Sign: array[boolean] of shortint = (-1, 1);
var
    Map: array[0..19, 0..29] of byte;
    Long: array[1000..1199] of word;
    Slope: Line = (-8, -1, 0, 1, 8);
    Seen: array['a'..'c'] of Digit;

function Opposite(W: Way): Way; begin Opposite := Turn[Turn[W]] end;

procedure Test;
var X, Y: byte; I: word; S: shortint; W: Way; C: char; Again: Line = (1, 2, 3, 4, 5);
begin
    for Y := 0 to 19 do for X := 0 to 29 do Map[Y, X] := X + Y;
    X := Any(29); Y := Any(19);
    Show(Map[Y, X]); Show(Map[Y][0]); Show(Map[9, X]); // 48 19 38
    Map[0] := Map[Y]; inc(Map[0, X], 2); Show(Map[0, X]); // 50
    for I := low(Long) to high(Long) do Long[I] := I * 3;
    Show(Long[Any(1199)]); Show(Long[1000 + X]); Show(length(Long)); // 3597 3087 200
    for S := -2 to 2 do Show(Slope[S] + Again[-S]); // -3 3 3 3 9
    for W := West downto North do Show(ord(Opposite(W))); // 1 0 3 2
    W := Way(Any(1)); Show(ord(W < South)); Show(ord(pred(W))); inc(W); Show(ord(W)); // 1 0 2
    Show(Magic[Any(2), Any(2)]); Show(Magic[1, 3]); Show(Sign[X < Y]); // 50000 300 -1
    for C := 'a' to 'c' do Seen[C] := ord(C) - ord('a');
    Show(Seen[chr(Any(99))]); Show(high(Digit)) // 2 9
end;
