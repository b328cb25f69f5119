; SPDX-License-Identifier: MIT-0
; Music and sound effects, on the two pulses, the triangle and the noise.
;
; A piece has a part for each voice that it uses, and a track plays one part. Each voice has a
; track for effects and one for music. Both always move on, and the effect's is the one heard.
;
; Only the NMI touches the tracks and the APU. The program asks for things by storing one byte, so
; it cannot be caught halfway and needs no lock.

.import FADES, SLIDES, TEMPO_CHANGES    ; some piece uses these
.import REPEAT_DEPTH                    ; how deeply repeats nest
.import part_tracks, part_lows, part_highs, part_tempos, part_follows   ; by part, from 1
.import tempo_lows, tempo_highs         ; 256ths of a tick in each step; a beat is 48 ticks
.import period_lows, period_highs       ; for each pitch, on NTSC and then on PAL
.import length_ticks, length_gaps       ; a note is silent for the last ticks of its length
.import instrument_controls, fade_steps, fade_fractions, fade_wholes
.import slide_steps, slide_fractions, slide_lows, slide_highs   ; on NTSC and then on PAL

; A part is a list of codes. A pitch plays a note, and a length or an instrument sets that of the
; notes after it. The commands come last.
.import FIRST_LENGTH, FIRST_INSTRUMENT
.import CODE_REST, CODE_HOLD            ; silence, or more of the same note
.import CODE_SLUR                       ; then a pitch, which the note changes to
.import CODE_SLIDE                      ; then the slide of the next note
.import CODE_TEMPO                      ; then a tempo
.import CODE_REPEAT                     ; then a place in track_passes, a count and an address
.import CODE_JUMP                       ; then an address; a high byte of 0 ends the part

APU_CONTROL = $4000                     ; each voice has these four registers
APU_SWEEP   = $4001
APU_LOW     = $4002
APU_HIGH    = $4003
APU_ENABLE  = $4015
APU_FRAMES  = $4017
TRIANGLE    = 8                         ; the offset of its registers

MUSIC_TRACKS = 4 * EFFECTS              ; the first of them
TRACKS       = MUSIC_TRACKS + 4 * MUSIC

.segment "SHARED"
music_request:    .res 1                ; 1 stops the music; more is a first part plus 1
music_paused:     .res 1
effect_requests:  .res 4                ; a first part, under the voice that it is for
effects_stopping: .res 1
track_high:       .res TRACKS           ; with track_low, the next code; 0 in an idle track

.segment "ZEROPAGE"
sound_pointer:    .res 2                ; its low byte stays 0

.segment "BSS"
sound_is_pal:     .res 1
sound_phase:      .res 1
sound_highs:      .res 13               ; what APU_HIGH holds, at each voice's offset
sound_passes:     .res 1
music_tempo:      .res 1
track_low:        .res TRACKS
track_tempo:      .res TRACKS
track_wait:       .res TRACKS           ; ticks until the next code
track_wait_fraction: .res TRACKS
track_length:     .res TRACKS
track_instrument: .res TRACKS
track_control:    .res TRACKS           ; for APU_CONTROL, with the volume at the bottom; 0 is silent
track_volume_fraction: .res TRACKS
track_fade_left:  .res TRACKS
track_period_high: .res TRACKS
track_period_low: .res TRACKS
track_period_fraction: .res TRACKS
track_slide:      .res TRACKS
track_slide_left: .res TRACKS           ; one more than the steps to go
track_passes:     .res TRACKS * REPEAT_DEPTH

.segment "CODE"
; Find the console's region by timing a frame, and switch the voices on in silence.
.proc sound_power_on
        bit PPUSTATUS
@first: bit PPUSTATUS
        bpl @first
        ldx #0
        ldy #3                  ; 768 passes of 40 cycles, or 41 across a page
@delay:
  .repeat 5, pause
        pha
        pla
  .endrepeat
        dex
        bne @delay
        dey
        bne @delay
        bit PPUSTATUS           ; NTSC is now in its next VBlank, and PAL not yet
        bmi @known
        inc sound_is_pal
@known:
        jsr sound_output
        lda #%1111
        sta APU_ENABLE
        lda #%1000              ; even an idle sweep mutes low notes, unless it points this way
        sta APU_SWEEP
        sta APU_SWEEP+4
        lda #0                  ; a voice is mute until this register has been written
        sta APU_HIGH
        sta APU_HIGH+4
        sta APU_HIGH+8
        sta APU_HIGH+12
        rts
.endproc

; The NMI's work, which comes after all that needs VBlank.
; Changes: A, X, Y.
.proc sound_frame
  .if MUSIC
        ldy music_request
        beq @effects
        lda #0
        sta music_request
    .repeat 4, voice
        sta track_high + MUSIC_TRACKS + voice
    .endrepeat
        dey
        beq @effects
    .if TEMPO_CHANGES
        lda part_tempos,y
        sta music_tempo
    .endif
        jsr sound_start
@effects:
  .endif
  .if EFFECTS
        lsr effects_stopping
        bcc @requests
        lda #0
    .repeat 4, voice
        sta track_high + voice
    .endrepeat
@requests:
        ldx #3
@request:
        ldy effect_requests,x
        beq @next
        lda #0
        sta effect_requests,x
        jsr sound_start
        ldx #4                  ; X is lost, so look at them all again
@next:  dex
        bpl @request
  .endif

        ; There are 60 steps in a second, so one PAL frame in five takes two.
        lda sound_is_pal
        beq @step
        lda sound_phase
        clc
        adc #52
        sta sound_phase
        bcc @step
        jsr sound_step
@step:  jsr sound_step
        jmp sound_output
.endproc

; In: Y = the first part of a piece.  Changes: A, X, Y.
.proc sound_start
@part:  ldx part_tracks,y
        lda part_lows,y
        sta track_low,x
        lda part_highs,y
        sta track_high,x
        lda part_tempos,y
        sta track_tempo,x
        lda #0
        sta track_wait,x
        sta track_wait_fraction,x
        sta track_control,x
  .if SLIDES
        sta track_slide_left,x
  .endif
  .repeat REPEAT_DEPTH, depth
        sta track_passes + TRACKS * depth,x
  .endrepeat
        iny
        lda part_follows-1,y
        bne @part
        rts
.endproc

; Move every track on by a sixtieth of a second.
.proc sound_step
        ldx #TRACKS - 1
  .if MUSIC
        lda music_paused
        beq @track
    .if EFFECTS
        ldx #3
    .else
        rts
    .endif
  .endif
@track: lda track_high,x
        beq @next
        jsr track_step
@next:  dex
        bpl @track
  .if TEMPO_CHANGES
        lda music_tempo         ; only now, so that all the voices change together
    .repeat 4, voice
        sta track_tempo + MUSIC_TRACKS + voice
    .endrepeat
  .endif
        rts
.endproc

; In: X = a track.  Changes: A, Y.
.proc track_step
  .if FADES
        lda track_fade_left,x
        beq @faded
        dec track_fade_left,x
        ldy track_instrument,x
        clc
        lda track_volume_fraction,x
        adc fade_fractions,y
        sta track_volume_fraction,x
        lda track_control,x
        adc fade_wholes,y
        sta track_control,x
@faded:
  .endif
  .if SLIDES
        lda track_slide_left,x
        beq @slid
        dec track_slide_left,x
        beq @slid
        ldy track_slide,x
        clc
        lda track_period_fraction,x
        adc slide_fractions,y
        sta track_period_fraction,x
        lda track_period_low,x
        adc slide_lows,y
        sta track_period_low,x
        lda track_period_high,x
        adc slide_highs,y
        sta track_period_high,x
@slid:
  .endif
        ldy track_tempo,x
        sec
        lda track_wait_fraction,x
        sbc tempo_lows,y
        sta track_wait_fraction,x
        lda track_wait,x
        sbc tempo_highs,y
        sta track_wait,x
        bcc @read
        ldy track_length,x
        cmp length_gaps,y
        bcs @done
        jmp track_silence

        ; The time by which the last note ran over is taken from this one, so nothing drifts.
@read:  jsr track_read
        ldy track_length,x
        clc
        lda track_wait,x
        adc length_ticks,y
        sta track_wait,x
@done:  rts
.endproc

; Obey codes, up to the first that takes time.
; In: X = a track.  Changes: A, Y.
.proc track_read
@code:  jsr track_byte
        cmp #FIRST_LENGTH
        bcs @setting
        pha
        ldy track_instrument,x
        lda instrument_controls,y
        sta track_control,x
  .if FADES
        lda fade_steps,y
        sta track_fade_left,x
        lda #$80
        sta track_volume_fraction,x
  .endif
        pla
@pitch: asl a
        ora sound_is_pal
        tay
        lda period_lows,y
        sta track_period_low,x
        lda period_highs,y
        sta track_period_high,x
  .if SLIDES
        lda #$80
        sta track_period_fraction,x
  .endif
@done:  rts

@setting:
        cmp #FIRST_INSTRUMENT
        bcs @instrument
        sta track_length,x
        bcc @code
@instrument:
        cmp #CODE_REST
        bcs @command
        sta track_instrument,x
        bcc @code
@command:
        bne @hold
        jmp track_silence
@hold:  cmp #CODE_HOLD
        beq @done

        pha                     ; the other commands have operands
        jsr track_byte
        tay
        pla
        cmp #CODE_SLUR
        bne @not_slur
        tya
        bcs @pitch
@not_slur:
  .if SLIDES
        cmp #CODE_SLIDE
        bne @not_slide
        tya
        ora sound_is_pal
        sta track_slide,x
        lda slide_steps,y
        sta track_slide_left,x
        bcs @code
@not_slide:
  .endif
  .if TEMPO_CHANGES
        cmp #CODE_TEMPO
        bne @not_tempo
        sty music_tempo
        beq @code
@not_tempo:
  .endif
  .if REPEAT_DEPTH
        cmp #CODE_REPEAT
        bne @jump
        tya
        pha
        jsr track_byte
        sta sound_passes
        pla
        tay
        lda track_passes,y
        clc
        adc #1
        cmp sound_passes
        bcc @again
        lda #0
        sta track_passes,y
        jsr track_byte
        jsr track_byte
        jmp @code
@again: sta track_passes,y
        jsr track_byte
        tay
  .endif
@jump:  tya
        pha
        jsr track_byte
        sta track_high,x
        pla
        sta track_low,x
        lda track_high,x
        beq @done
        jmp @code
.endproc

; In: X = a track.  Out: A = its next byte.  Changes: Y.
.proc track_byte
        ldy track_low,x
        lda track_high,x
        sta sound_pointer+1
        lda (sound_pointer),y
        inc track_low,x
        bne @done
        inc track_high,x
@done:  rts
.endproc

; In: X = a track.  Changes: A.
.proc track_silence
        lda #0
        sta track_control,x
  .if FADES
        sta track_fade_left,x
  .endif
        rts
.endproc

; Give each voice the settings of the track that has it.
; Changes: A, X, Y.
.proc sound_output
        ldy #12
@voice: tya
        lsr a
        lsr a
        tax
  .if EFFECTS
        lda track_high,x
        bne @chosen
  .endif
  .if MUSIC
    .if EFFECTS
        txa
        ora #MUSIC_TRACKS
        tax
    .endif
        lda music_paused
        bne @silent
        lda track_high,x
        bne @chosen
  .endif
@silent:
        lda #%00110000
        cpy #TRIANGLE
        bne @control
        lda #%10000000          ; its wave stops where it is, without a click
        bne @control

@chosen:
        lda track_control,x
        beq @silent
        lda track_period_high,x
        cmp sound_highs,y
        beq @low                ; writing APU_HIGH restarts a pulse's wave, which clicks
  .if SLIDES
        jsr sound_sweep
        beq @high_set
        lda track_period_high,x
  .endif
        sta APU_HIGH,y
  .if SLIDES
@high_set:
        lda track_period_high,x
  .endif
        sta sound_highs,y
@low:   lda track_period_low,x
        sta APU_LOW,y
        lda track_control,x
@control:
        sta APU_CONTROL,y
        dey
        dey
        dey
        dey
        bpl @voice
        rts
.endproc

  .if SLIDES
; Where a pulse slides into the next high byte, have the sweep unit carry it there: set the low
; byte to the edge, and clock the smallest sweep once. The wave then runs on unbroken.
; In: X = a track, Y = its voice's offset.  Out: Z is set if that was done.  Changes: A.
.proc sound_sweep
        cpy #TRIANGLE
        bcs @no
        lda track_slide_left,x
        beq @no
        lda sound_highs,y       ; the carry is clear, so this takes 1 more
        sbc track_period_high,x
        beq @down
        cmp #<-2
        bne @no
        lda #$FF
        sta APU_LOW,y
        lda #%10000111
        bne @clock
@down:  sta APU_LOW,y
        lda #%10001111
@clock: sta APU_SWEEP,y
        lda #%11000000
        sta APU_FRAMES
        lda #%1000
        sta APU_SWEEP,y
        lda #0
        rts
@no:    lda #1
        rts
.endproc
  .endif

  .if MUSIC
; nes.music_playing. A request that is still waiting decides it.
; Out: carry.  Changes: A.
.proc music_playing
        lda music_request
        bne @asked
    .repeat 4, voice
        ora track_high + MUSIC_TRACKS + voice
    .endrepeat
@asked: cmp #2
        rts
.endproc
  .endif
