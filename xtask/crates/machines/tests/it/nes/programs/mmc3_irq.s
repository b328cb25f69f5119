; Scrolls the lower part of the screen from MMC3's scanline interrupt.
MAPPER = 4
main:   lda #$40
        sta $4017
        jsr show
        cli
@idle:  jmp @idle
nmi:    inc $00
        lda $00
        sta $C000
        sta $C001
        sta $E001
        lda #0
        sta $2005
        sta $2005
        rti
irq:    sta $E000
        inc $01
        lda $01
        sta $2005
        sta $2005
        rti
