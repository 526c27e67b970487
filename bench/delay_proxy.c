/* delay_proxy PORT MILLIS: stands before a port of loopback, and makes each round trip that much
 * longer. It prints its own port, and puts that where a Kafka broker names itself. */
#include <arpa/inet.h>
#include <malloc.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define HOST "127.0.0.1"

enum { CHUNK_BYTES = 256 * 1024, MAX_CHUNKS = 4096, METADATA_BYTES = 4096 };

typedef struct chunk {
    int64_t due_millis;
    ssize_t size;
    char *data;
} chunk;

typedef struct direction {
    int from, to;
} direction;

static uint16_t server_port, own_port; /* In the network's order. */
static int64_t delay_millis;

static int64_t now_millis(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* A broker's host is followed by its port, in four bytes. */
static void rename_broker(char *data, size_t size)
{
    char broker[sizeof HOST + 3] = HOST;
    memcpy(broker + sizeof HOST + 1, &server_port, sizeof server_port);
    char *found = size < METADATA_BYTES ? memmem(data, size, broker, sizeof broker) : NULL;
    if (found)
        memcpy(found + sizeof HOST + 1, &own_port, sizeof own_port);
}

static void *carry(void *argument)
{
    const direction way = *(direction *)argument;
    free(argument);
    chunk queue[MAX_CHUNKS];
    size_t head = 0;
    size_t tail = 0;
    for (ssize_t got = 1; got > 0 || head < tail;) {
        const chunk *next = head < tail ? &queue[head % MAX_CHUNKS] : NULL;
        const int64_t wait = next ? next->due_millis - now_millis() : -1;
        struct pollfd input = {got > 0 && tail - head < MAX_CHUNKS ? way.from : -1, POLLIN, 0};
        if (next && wait <= 0) {
            send(way.to, next->data, (size_t)next->size, MSG_NOSIGNAL);
            free(next->data);
            head++;
        } else if (poll(&input, 1, (int)wait) > 0) {
            char *data = malloc(CHUNK_BYTES);
            got = data ? read(way.from, data, CHUNK_BYTES) : -1;
            const size_t size = got > 0 ? (size_t)got : 0;
            rename_broker(data, size);
            queue[tail++ % MAX_CHUNKS] = (chunk){now_millis() + delay_millis, (ssize_t)size, data};
        }
    }
    shutdown(way.to, SHUT_WR);
    close(way.from);
    close(way.to);
    return NULL;
}

static void start_carrying(int from, int to)
{
    direction *way = malloc(sizeof *way);
    pthread_t thread;
    if (!way)
        exit(1);
    *way = (direction){dup(from), dup(to)};
    setsockopt(to, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (pthread_create(&thread, NULL, carry, way) != 0)
        exit(1);
    pthread_detach(thread);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    /* Otherwise each delayed chunk is fresh memory, whose page faults slow the job on shared cores.
     */
    mallopt(M_MMAP_THRESHOLD, 2 * CHUNK_BYTES);
    mallopt(M_TRIM_THRESHOLD, MAX_CHUNKS * CHUNK_BYTES);
    server_port = htons((uint16_t)strtol(argv[1], NULL, 10));
    delay_millis = strtol(argv[2], NULL, 10) / 2;
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}) != 0)
        return 1;
    own_port = address.sin_port;
    address.sin_port = server_port;
    printf("%d\n", ntohs(own_port));
    fflush(stdout);
    for (int client = 0; (client = accept(listener, NULL, NULL)) >= 0; close(client)) {
        const int server = socket(AF_INET, SOCK_STREAM, 0);
        if (server >= 0 && connect(server, (struct sockaddr *)&address, sizeof address) == 0) {
            start_carrying(client, server);
            start_carrying(server, client);
        }
        if (server >= 0)
            close(server);
    }
    return 1;
}
