/* Uses files in many ways. The descriptors' numbers are reused throughout. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

static int use_descriptors(void)
{
    static char block[1000];
    struct stat status;
    int raw = open("raw", O_RDWR | O_CREAT, 0600);
    int failed = write(raw, block, 1000) < 0 || pwrite(raw, block, 500, 1000) < 0;
    failed |= fstat(raw, &status) || stat("./nowhere/../raw", &status) == 0;

    int copy = creat("copy", 0600);
    dup2(copy, 20);
    failed |= sendfile(20, raw, &(off_t){0}, 700) != 700;
    close(copy);
    close(raw);

    int ends[2];
    failed |= pipe(ends) || write(ends[1], "ping", 4) != 4 || read(ends[0], block, 4) != 4;
    return failed || open("missing", O_RDONLY) >= 0 || access("missing", R_OK) == 0;
}

static long use_streams(void)
{
    FILE *text = fopen("text", "w");
    for (int line = 0; line < 20000; line++) {
        fprintf(text, "%d", line);
        putc_unlocked(' ', text);
        fputs("\n", text);
    }
    fclose(text);

    long sum = 0;
    text = fopen("text", "r");
    for (int number; fscanf(text, "%d", &number) == 1;)
        sum += number;
    fclose(text);
    fwrite("left to exit()", 1, 14, fopen("unclosed", "w"));
    return sum;
}

int main(void)
{
    const int failed = use_descriptors();
    printf("%ld\n", use_streams());
    return failed;
}
