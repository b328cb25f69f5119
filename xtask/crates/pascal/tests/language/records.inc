type
    Kind = (Bat, Slime, Boss);
    Point = record X: word; Y: shortint end;
    Enemy = record At, Speed: Point; Sort: Kind; Hits: array[1..2] of byte end;
const
    Start: Enemy = (At: (X: 300; Y: -4); Speed: (X: 2; Y: 1); Sort: Slime; Hits: (7, 9));
    Homes: array[Kind] of Point = ((X: 1; Y: 2), (X: 1000; Y: -20), (X: 5; Y: 6));
var
    Hero: Point = (X: 640; Y: -1);
    Lives: byte = 3;
    Enemies: array[1..40] of Enemy;
    N: byte;

procedure Step(var At: Point; const By: Point);
begin
    inc(At.X, By.X); At.Y := At.Y + By.Y
end;

function Ahead(At: Point): word;
begin
    inc(At.X, 16); Ahead := At.X
end;

procedure Test;
var Copy: Enemy; K: Kind;
begin
    Show(Hero.X); Show(Hero.Y); Show(Lives); Show(sizeof(Enemy)); // 640 -1 3 9
    for N := 1 to 40 do begin Enemies[N] := Start; inc(Enemies[N].At.X, N) end;
    N := Any(39);
    Show(Enemies[N].At.X); Show(Enemies[N].Hits[Any(2)]); Show(Enemies[40].At.Y); // 339 9 -4
    Step(Enemies[N].At, Enemies[N].Speed);
    Copy := Enemies[N]; Enemies[1] := Copy; Enemies[N] := Enemies[N];
    Show(Enemies[1].At.X); Show(Enemies[N].At.Y); Show(ord(Copy.Sort)); // 341 -3 1
    Show(Ahead(Hero)); Show(Hero.X); // 656 640
    with Enemies[N], At do begin
        N := 2; X := 5; Sort := Boss
    end;
    Show(Enemies[39].At.X); Show(Enemies[2].At.X); Show(ord(Enemies[39].Sort)); // 5 302 2
    K := Kind(Any(1));
    Step(Hero, Homes[K]); Show(Hero.X); Show(Hero.Y); // 1640 -21
    Hero := Homes[succ(K)]; Show(Hero.X); // 5
    with Homes[K] do Show(X + Y) // 980
end;
