var A, B: byte; S: shortint; W, V: word; I, J: integer;

function Twice(N: smallint): smallint; begin Result := N * 2 end;
function Sum(X, Y: word): word; begin exit(X + Y) end;
function Seven: shortint; begin Seven := -7 end;

procedure Test;
const Bonus = 50 * 10; Half = Bonus div 2; Back = -3;
begin
    A := Any(200); B := Any(250); S := Any(-5); W := Any(1000); I := Any(-300);
    V := A * B; Show(V); // 50000
    V := A + B; Show(V); // 450
    I := A - B; Show(I); // -50
    A := A + S; Show(A); // 195
    Show(W + S); Show(W * 60); Show(W div 7); Show(W mod 7); // 995 60000 142 6
    I := Any(-301);
    Show(I div 2); Show(I mod 7); Show(I div S); Show(I * S); Show(-I); // -150 0 60 1505 301
    Show(I mod 8); Show(I div -4); Show(abs(I)); Show(abs(A - B)); // -5 75 301 55
    Show(W shl 5); Show(W shr 3); Show(A shl 4); // 32000 125 3120
    Show(W and $0F0); Show(W or $8000); Show(W xor $FFFF); Show(not W); // 224 33768 64535 64535
    Show(lo(W)); Show(hi(W)); Show(hi(I)); Show(lo(B)); Show(hi(B)); // 232 3 254 10 15
    Show(byte(W)); Show(shortint(B)); Show(word(S)); Show(smallint(V)); // 232 -6 65531 450
    Show(word(A) shl 8 or B); // 50170
    V := Any(-1); J := Any(-1);
    Show(ord(V = J)); Show(ord(V > J)); Show(ord(S < A)); Show(ord(I < S)); // 0 1 1 1
    Show(ord(W >= 1000)); Show(ord(W > 1000)); Show(ord(odd(I))); // 1 0 1
    inc(V); Show(V); dec(V, 300); Show(V); // 0 65236
    W := Any(255); inc(W); Show(W); dec(W); Show(W); inc(W, S); Show(W); // 256 255 250
    S := W; Show(S); // -6
    Show(Twice(I)); Show(Sum(W, Sum(W, 1))); Show(Seven + 1); // -602 501 -6
    Show(Bonus); Show(Half); Show(W + Back); Show(%1010); // 500 250 247 10
    Show(high(word)); Show(low(shortint)); Show(sizeof(W)); Show(succ(W)); // 65535 -128 2 251
    J := 0; for I := -2 to 300 do inc(J); Show(J); // 303
    J := 0; for W := Any(260) downto 250 do inc(J, W); Show(J); // 2805
    J := 0; for W := 65533 to 65535 do inc(J); Show(J); // 3
    J := 0; for S := 1 downto -128 do inc(J); Show(J); // 130
    for I := -1 to 2 do
        case I * 200 of
            -300..-1: Show(1);
            0, 200: Show(2)
        else Show(3) // 1 2 2 3
        end
end;
