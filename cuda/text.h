/*
 * text.h
 *	  The operators on strings.
 *
 * A string is an element of an array, whose bytes are aligned to 8 and followed by 16
 * readable ones, so that these can take eight at a time.  "is_utf8" is false for an
 * encoding with one byte for each character.
 */

typedef struct String
{
	DeviceAddr bytes;
	uint32_t   length;
} String;

#define EACH_BYTE 0x0101010101010101ULL
#define NO_RETRY 0xffffffffu

#define op_string(T, array, index) string_at(array, index)
#define op_string_trim(T, a) string_trim(a)
#define op_string_bytes(T, a) ((T) (a).length)
#define op_string_characters(T, a) ((T) string_characters(a))
#define op_string_hash(T, a) ((T) (string_hash(a) >> 1))
#define op_string_eq(T, a, b) ((a).length == (b).length && string_order(a, b) == 0)
#define op_string_lt(T, a, b) (string_order(a, b) < 0)
#define op_string_like(T, a, pattern, is_utf8) string_like(a, pattern, is_utf8)

ROW_FN String
string_at(KernelArray array, uint32_t index)
{
	String string = {array.base.low, 0};

	if (index < array.count)
	{
		const uint64_t *offsets = ELEMENT(uint64_t, array.data, index);

		string.bytes += offsets[0];
		string.length = (uint32_t) (offsets[1] - offsets[0]);
	}
	return string;
}

ROW_FN uint8_t
string_byte(String string, uint32_t position)
{
	return *ELEMENT(uint8_t, string.bytes, position);
}

/* Eight bytes from a position up to the length on; those past its end are zero. */
ROW_FN uint64_t
string_word(String string, uint32_t position)
{
	uint64_t		address = string.bytes + position;
	const uint64_t *words = ELEMENT(uint64_t, address & ~7ULL, 0);
	uint32_t		shift = address % 8 * 8;
	uint32_t		left = string.length - position;
	uint64_t		word = words[0] >> shift | words[1] << 1 << (63 - shift);

	return left < 8 ? word & ((1ULL << 8 * left) - 1) : word;
}

ROW_CALL String
string_trim(String string)
{
	while (string.length > 0 && string_byte(string, string.length - 1) == ' ')
		string.length--;
	return string;
}

/* Of UTF-8: all bytes but those that continue a character. */
ROW_CALL uint32_t
string_characters(String string)
{
	uint32_t count = string.length;

	for (uint32_t position = 0; position < string.length; position += 8)
	{
		uint64_t word = string_word(string, position);

		count -= count_ones(word >> 7 & ~word >> 6 & EACH_BYTE);
	}
	return count;
}

ROW_CALL uint64_t
string_hash(String string)
{
	uint64_t hash = string.length;

	for (uint32_t position = 0; position < string.length; position += 8)
		hash = mix(hash, string_word(string, position));
	return hash;
}

/* As memcmp(), and then by length. */
ROW_CALL int
string_order(String a, String b)
{
	int by_length = (a.length > b.length) - (a.length < b.length);

	a.length = b.length = by_length < 0 ? a.length : b.length;
	for (uint32_t position = 0; position < a.length; position += 8)
	{
		uint64_t x = string_word(a, position);
		uint64_t y = string_word(b, position);

		if (x != y)
		{
			int shift = lowest_one(x ^ y) & ~7;

			return (int) (x >> shift & 0xff) - (int) (y >> shift & 0xff);
		}
	}
	return by_length;
}

ROW_FN bool
is_literal(String pattern, uint32_t position)
{
	uint8_t byte = string_byte(pattern, position);

	return position < pattern.length && byte != '%' && byte != '_' && byte != '\\';
}

/*
 * The first position from "position" on that has the pattern's byte at "p", and its
 * next if that is literal too; or else at least the length.
 */
ROW_FN uint32_t
string_find(String string, uint32_t position, String pattern, uint32_t p)
{
	uint64_t first = string_byte(pattern, p) * EACH_BYTE;
	uint64_t second = string_byte(pattern, p + 1) * EACH_BYTE;
	uint64_t second_counts = is_literal(pattern, p + 1) ? ~0ULL : 0;

	for (; position < string.length; position += 8)
	{
		uint64_t word = (string_word(string, position) ^ first) |
						((string_word(string, position + 1) ^ second) & second_counts);
		uint64_t zeros = (word - EACH_BYTE) & ~word & EACH_BYTE << 7;

		if (zeros != 0)
			return position + lowest_one(zeros) / 8;
	}
	return position;
}

ROW_FN uint32_t
next_character(String string, uint32_t position, bool is_utf8)
{
	do
		position++;
	while (is_utf8 && position < string.length &&
		   (string_byte(string, position) & 0xc0) == 0x80);
	return position;
}

/*
 * The pattern must not end within an escape.  After a mismatch it is enough to go back
 * to the last %, and let that take more.
 */
ROW_CALL bool
string_like(String text, String pattern, bool is_utf8)
{
	uint32_t t = 0;
	uint32_t p = 0;
	uint32_t retry_t = 0;
	uint32_t retry_p = NO_RETRY;

	while (t < text.length)
	{
		int wanted = p < pattern.length ? string_byte(pattern, p++) : -1;

		if (wanted == '_')
		{
			t = next_character(text, t, is_utf8);
			continue;
		}
		if (wanted == '%')
			retry_p = p;
		else if (string_byte(text, t) ==
				 (wanted == '\\' ? string_byte(pattern, p++) : wanted))
		{
			t++;
			continue;
		}
		else if (retry_p == NO_RETRY)
			return false;
		else
			t = next_character(text, retry_t, is_utf8);

		p = retry_p;
		if (p == pattern.length)
			return true;
		if (is_literal(pattern, p))
			t = string_find(text, t, pattern, p);
		retry_t = t;
	}
	while (p < pattern.length && string_byte(pattern, p) == '%')
		p++;
	return p == pattern.length;
}
