border  equ 2           ; red
