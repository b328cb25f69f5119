; Answers every case in the table that the manifest declares, then shows the answer for the two
; boxes at `example`. It never returns to BASIC.
rom_cls         equ $0daf
rom_open        equ $1601
upper_screen    equ 2

start:
        ld hl,boxes
        ld ix,results
        ld b,boxes_count
next_case:
        push bc
        call answer
        pop bc
        ld (ix+0),a
        inc ix
        djnz next_case
        ld a,165
        ld (completed),a

        call rom_cls
        ld a,upper_screen
        call rom_open
        ld hl,example
        call answer
        ld (result),a
        add a,'0'
        rst $10
        ld a,239
        ld (ready),a
hold:   jr hold

; Do the two boxes at HL overlap?
; Out: A is 1 or 0, and HL is just past the boxes.  Changes: F, BC, DE.
answer:
        ld de,rect_a
        ld bc,boxes_size
        ldir
        call boxes_overlap
        sbc a,a
        and 1
        ret

        include "boxes.inc"

; The two markers start at 0, so a run that stops early cannot look finished. Likewise 255 is not
; an answer, so a case that was skipped cannot pass.
completed:      defb 0
ready:          defb 0
result:         defb 255
results:        defs boxes_count,255
