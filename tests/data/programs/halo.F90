! The exchange of halo.c, through the binding that BINDING selects: 1 mpif.h, 2 mpi, 3 mpi_f08.
module boundaries
#if BINDING == 3
  use mpi_f08
#elif BINDING == 2
  use mpi
#endif
  implicit none
#if BINDING == 1
  include 'mpif.h'
#endif
  integer, parameter :: n = 1024, h = 128
contains
  subroutine exchange(u, left, right)
    double precision, asynchronous :: u(n + 2 * h)
    integer :: left, right, ierr
#if BINDING == 3
    type(MPI_Request) :: q(4)
#else
    integer :: q(4)
#endif
    call MPI_Irecv(u(1), h, MPI_DOUBLE_PRECISION, left, 10, MPI_COMM_WORLD, q(1), ierr)
    call MPI_Irecv(u(h + n + 1), h, MPI_DOUBLE_PRECISION, right, 11, MPI_COMM_WORLD, q(2), ierr)
    call MPI_Isend(u(n + 1), h, MPI_DOUBLE_PRECISION, right, 10, MPI_COMM_WORLD, q(3), ierr)
    call MPI_Isend(u(h + 1), h, MPI_DOUBLE_PRECISION, left, 11, MPI_COMM_WORLD, q(4), ierr)
    call MPI_Waitall(4, q, MPI_STATUSES_IGNORE, ierr)
  end subroutine
end module

program halo
  use boundaries
  double precision, allocatable :: u(:)
  integer :: me, ranks, step, ierr
  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, me, ierr)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, ierr)
  allocate(u(n + 2 * h))
  u = me
  do step = 1, 10
    call exchange(u, mod(me + ranks - 1, ranks), mod(me + 1, ranks))
  end do
  call MPI_Finalize(ierr)
end program
