; O and P walk along a row, a column each frame. Reaching the coin collects it, and ENTER then
; returns to BASIC.
rom_cls         equ $0daf
rom_open        equ $1601
upper_screen    equ 2
at              equ 22
row             equ 10
coin_column     equ 20
last_column     equ 31

        org 24000
start:
        call rom_cls
        ld a,upper_screen
        call rom_open
        ld a,coin_column
        ld de,rect_b
        call box_at
        ld c,'$'
        ld a,coin_column
        call draw

play:
        ld c,'@'
        ld a,(column)
        call draw
        halt
        ld c,' '
        ld a,(column)
        call draw
        call walk
        ld de,rect_a
        call box_at
        call boxes_overlap
        jr nc,play

        ld hl,coins
        inc (hl)
        ld hl,notice
        ld b,notice_end-notice
say:    ld a,(hl)
        rst $10
        inc hl
        djnz say
won:    ld a,$bf                ; the half-row from ENTER to H
        in a,($fe)
        rra
        jr c,won
        ret

; Moves the player if O or P is down, but not off the screen.
; Out: A is the column.  Changes: F, B, HL.
walk:
        ld a,$df                ; the half-row from P to Y; a key that is down reads 0
        in a,($fe)
        ld b,a
        ld hl,column
        ld a,(hl)
        bit 0,b
        jr nz,not_right
        inc a
not_right:
        bit 1,b
        jr nz,not_left
        dec a
not_left:
        cp last_column+1        ; one left of column 0 is 255, so this guards both sides
        jr nc,stay
        ld (hl),a
stay:   ld a,(hl)
        ret

; Writes at DE the box of the cell in column A.
; Changes: AF, DE, HL.
box_at:
        ex de,hl
        ld (hl),a
        inc hl
        ld (hl),row
        inc hl
        inc a
        ld (hl),a
        inc hl
        ld (hl),row+1
        ret

; Prints the character C in column A.
; Changes: AF, B.
draw:
        ld b,a
        ld a,at
        rst $10
        ld a,row
        rst $10
        ld a,b
        rst $10
        ld a,c
        rst $10
        ret

        include "framework/spectrum/boxes_overlap.inc"

column:         defb 10
coins:          defb 0
notice:         defb at,row,coin_column,"@",at,0,0,"Collected"
notice_end:

        end start
