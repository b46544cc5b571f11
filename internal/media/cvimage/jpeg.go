//go:build cgo

package cvimage

/*
#cgo pkg-config: libjpeg
#include <setjmp.h>
#include <stdio.h>
#include <jpeglib.h>

static void give_up(j_common_ptr d) { longjmp(*(jmp_buf *)d->client_data, 1); }
static void say_nothing(j_common_ptr d) {}

// decode_jpeg returns 0 unless the image is sound, and has the given size.
static int decode_jpeg(const unsigned char *jpeg, size_t size, unsigned char *rgb, size_t width, size_t height) {
	jmp_buf failed;
	struct jpeg_error_mgr errors;
	struct jpeg_decompress_struct d = {.err = jpeg_std_error(&errors), .client_data = &failed};
	errors.error_exit = give_up, errors.output_message = say_nothing;
	if (setjmp(failed)) {
		jpeg_destroy_decompress(&d);
		return 0;
	}
	jpeg_create_decompress(&d);
	jpeg_mem_src(&d, jpeg, size);
	jpeg_read_header(&d, TRUE);
	if (d.image_width != width || d.image_height != height) longjmp(failed, 1);
	d.out_color_space = JCS_RGB;
	jpeg_start_decompress(&d);
	while (d.output_scanline < height) jpeg_read_scanlines(&d, (JSAMPROW[]){rgb + 3 * width * d.output_scanline}, 1);
	jpeg_destroy_decompress(&d);
	return 1;
}
*/
import "C"

import "roadstream/internal/media/picture"

// decodeJPEG gives OpenCV's pixels in half its time, which goes on swapping red and blue. It ignores EXIF's rotation.
func decodeJPEG(encoded []byte, width, height int) (picture.RGB, error) {
	p := picture.RGB{Width: width, Height: height, Pix: make([]byte, 3*width*height)}
	if C.decode_jpeg((*C.uchar)(&encoded[0]), C.size_t(len(encoded)), (*C.uchar)(&p.Pix[0]), C.size_t(width), C.size_t(height)) == 0 {
		return picture.RGB{}, errDamaged
	}
	return p, nil
}
