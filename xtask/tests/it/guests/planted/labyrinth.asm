; Q, A, O and P walk a maze, a cell every fourth frame. A wall sends the player back to the start,
; and the way out has a return with no call.
        org 32768
start:  ld b,4
pause:  halt
        djnz pause
        ld hl,(seed)
        ld a,r
        add a,l
        rrca
        xor h
        ld h,l
        ld l,a
        ld (seed),hl
        ld de,(column)
        ld a,$fb
        in a,($fe)
        rra
        jr c,not_up
        dec d
        jr moved
not_up: ld a,$fd
        in a,($fe)
        rra
        jr c,not_down
        inc d
        jr moved
not_down:
        ld a,$df
        in a,($fe)
        rra
        jr c,not_right
        inc e
        jr moved
not_right:
        rra
        jr c,moved
        dec e
moved:  ld l,d
        ld h,0
        add hl,hl
        add hl,hl
        add hl,hl
        add hl,hl
        add hl,hl
        ld c,e
        ld b,0
        add hl,bc
        ld bc,cells
        add hl,bc
        ld a,(hl)
        cp 'E'
        jr z,way_out
        cp '#'
        jr nz,keep
        ld de,$0101
keep:   ld (column),de
        jr start

way_out:
        ld hl,0
        push hl
        ret

column: defb 1
row:    defb 1
seed:   defw 1
cells:
        defm "################################"
        defm "# # #     #   #     #         ##"
        defm "# # # # ### # # # ### ##### # ##"
        defm "# #   #     # # #   # #     # ##"
        defm "# ########### # ### # # ########"
        defm "#   #       #     #   #       ##"
        defm "### # ##### ################# ##"
        defm "# #   #     #   #           # ##"
        defm "# ##### ##### # # ######### # ##"
        defm "#     # #     # #       #   # ##"
        defm "# ### # # ##### ### ### # ### ##"
        defm "# #E# #   #   #   #   # #     ##"
        defm "# # # ####### ### ##### ##### ##"
        defm "# #   #     #   #       #   # ##"
        defm "# ##### # # ### ########### # ##"
        defm "#   #   # #           #     # ##"
        defm "# # # ### ########### # # ### ##"
        defm "# #   # # #     #   #   # #   ##"
        defm "# ##### # # ### # # ####### ####"
        defm "#     # # #   # # # #       # ##"
        defm "##### # # ### # # # # ####### ##"
        defm "#       #     #   #           ##"
        defm "################################"
        end start
