; Puts more and more sprites on one line, and reads the flags that they leave only in VBlank.
main:   jsr show
@idle:  jmp @idle
nmi:    lda $2002
        jsr note
        ldx $00
        lda #90
        sta $0200,x
        sta $0205,x
        txa
        clc
        adc #4
        and #$3F
        sta $00
        lda #2
        sta $4014
        rti
