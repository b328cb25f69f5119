; Splits the screen at a sprite 0 hit that moves down a line each frame, and times the wait after it.
main:   lda #1
        sta $0201
        lda #100
        sta $0203
        jsr show
@clear: bit $2002
        bvs @clear
@hit:   bit $2002
        bvc @hit
        lda $00
        sta $2005
        sta $2005
        lda $00
@count: inx
        cmp $00
        beq @count
        txa
        jsr note
        jmp @clear
nmi:    pha
        inc $00
        lda $00
        asl a
        asl a
        sta $0200
        lda #2
        sta $4014
        lda #0
        sta $2005
        sta $2005
        pla
        rti
