; SPDX-License-Identifier: MIT-0
; Point and rectangle queries. Include this file in a code segment.
;
; A rectangle is four bytes in page zero, and is passed by its address. It is valid if its width
; and height are at least 1, x + width <= 256 and y + height <= 256. It then covers the points
; from (x, y) up to, but not including, (x + width, y + height). An invalid one covers nothing.

RECT_X      = 0
RECT_Y      = 1
RECT_WIDTH  = 2
RECT_HEIGHT = 3

; Does a rectangle cover a point?
; In: A = x, Y = y, X = the rectangle.  Out: carry set if so.  Changes: A.
.proc collision_point_in_rect
        sec
        sbc RECT_X,x
        bcc @done               ; left of it
        cmp RECT_WIDTH,x
        bcs @no                 ; right of it, or it has no width
        lda #1                  ; the clear carry makes this 256 - width,
        sbc RECT_WIDTH,x        ; the furthest right that it may start
        cmp RECT_X,x
        bcc @done
        tya
        sbc RECT_Y,x
        bcc @done
        cmp RECT_HEIGHT,x
        bcs @no
        lda #1
        sbc RECT_HEIGHT,x
        cmp RECT_Y,x
@done:  rts
@no:    clc
        rts
.endproc

; Is some point covered by both rectangles? Sharing only an edge is not enough.
; In: X, Y = the rectangles.  Out: carry set if so.  Changes: A, X, Y.
.proc collision_rects_overlap
        jsr collision_spans_overlap
        bcc @done
        inx                     ; one byte on, y and height stand where x and width did
        iny
        jmp collision_spans_overlap
@done:  rts
.endproc

; The same question along one axis: each span must end at or after the other's start. Working
; with a span's last pixel, rather than the one after it, keeps every valid sum within a byte.
; In: X, Y = the rectangles.  Out: carry set if so.  Changes: A.
.proc collision_spans_overlap
        clc
        lda #$FF
        adc RECT_WIDTH,x        ; width - 1
        bcc @done               ; no width
        clc
        adc RECT_X,x
        bcs @no                 ; it runs past 255
        cmp RECT_X,y
        bcc @done
        lda #$FE                ; the carry is set now, so this is width - 1 again
        adc RECT_WIDTH,y
        bcc @done
        clc
        adc RECT_X,y
        bcs @no
        cmp RECT_X,x
@done:  rts
@no:    clc
        rts
.endproc
