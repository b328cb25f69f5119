const
    Title = 'IT''S ' + 'ON'#33;
    Names: array[0..1] of string[5] = ('AL', 'BETTY');
    Hex: array[0..3] of char = '01Ab';

function Count(const Text: string; Wanted: char): byte;
var I: byte;
begin
    Result := 0;
    for I := 1 to length(Text) do
        if Text[I] = Wanted then inc(Result)
end;

var Name: string[5] = 'ZED';

procedure Test;
var C: char; Longer: string[9];
begin
    Show(length(Title)); Show(ord(Title[Any(3)])); Show(ord(Title[8])); // 8 39 33
    Show(length(Names[Any(1)])); Show(ord(Hex[Any(3)])); // 5 98
    Show(Count(Names[Any(1)], 'T')); Show(Count('{ a } // a', 'a')); Show(Count('', 'a')); // 2 2 0
    Show(length(Name)); Name := Names[Any(0)]; Show(length(Name)); // 3 2
    Name := 'BOBBY'; Name[1] := 'H'; Show(Count(Name, 'B')); // 2
    Longer := Name; Show(length(Longer)); Show(ord(Longer[5])); // 5 89
    C := chr(Any(66)); inc(C); Show(ord(C)); Show(ord(C > 'B')); // 67 1
    case C of
        'A'..'Z': Show(1); // 1
        '0': Show(2)
    end
end;
