; Idles with the frame counter's interrupt on, and notes a length counter as it runs down.
main:   lda #1
        sta $4015
        lda #$28
        sta $4003
        jsr show
        cli
@idle:  jmp @idle
irq:    lda $4015
        jsr note
        inc $01
        rti
nmi:    inc $00
        rti
