; O and P move the red square along its row. Reaching the yellow one scores a point.

ROW             equ $5800 + 11 * 32     ; the colour cells of row 11
PAPER           equ %00111000
HERO            equ %01010000
COIN            equ %01110000
KEYS_P_TO_Y     equ $DFFE
ROM_CLS         equ $0D6B

        org 32768

start:
        call ROM_CLS            ; the loader has left its message on the screen
play:
        ld a,(coin)
        ld b,COIN
        call paint
        ld a,(hero)
        ld b,HERO
        call paint

        halt                    ; one move in three frames
        halt
        halt

        ld a,(hero)
        ld b,PAPER
        call paint

        ld bc,KEYS_P_TO_Y
        in c,(c)
        ld a,(hero)
        bit 0,c                 ; a pressed key reads as 0
        call z,step_right
        bit 1,c
        call z,step_left
        ld (hero),a

        ld hl,coin
        cp (hl)
        jr nz,play
        xor 31                  ; the next coin is across the screen
        ld (hl),a
        ld hl,score
        inc (hl)
        jr play

; Move a column one to the right, stopping at the edge.
; In: A.  Out: A.  Changes: F.
step_right:
        cp 31
        adc a,0                 ; carry is set just when there is room
        ret

; Move a column one to the left, stopping at the edge.
; In: A.  Out: A.  Changes: F.
step_left:
        or a
        ret z
        dec a
        ret

; Colour one cell of the row.
; In: A column, B colour.  Changes: AF, HL.
paint:
        ld hl,ROW
        add a,l
        ld l,a
        ld (hl),b
        ret

hero:   defb 15
coin:   defb 24
score:  defb 0

        end start
